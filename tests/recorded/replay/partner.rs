//! Another controller that takes every other act of a story, to show that each can take over from the other.

use std::any::Any;
use std::process::Command;

use rollweir_tests::World;

/// A shell command that takes Argo's flags. Without it, Rollweir plays every act.
const COMMAND_VARIABLE: &str = "ROLLWEIR_PARTNER";
/// A file of objects that it needs in its namespace.
const SETUP_VARIABLE: &str = "ROLLWEIR_PARTNER_SETUP";
/// Set, the partner takes the first act, and not the second.
const FIRST_VARIABLE: &str = "ROLLWEIR_PARTNER_FIRST";
/// A config file for Rollweir, such as one that puts a plugin of Argo's in the place of ours.
const CONFIG_VARIABLE: &str = "ROLLWEIR_STORY_CONFIG";

/// Keeps one controller running in a namespace.
pub struct Turns<'a> {
    world: &'a World,
    partner: Option<String>,
    is_partners_turn: bool,
    running: Option<Box<dyn Any + Send>>,
}

impl<'a> Turns<'a> {
    pub async fn new(world: &'a World) -> Self {
        if let Ok(path) = std::env::var(SETUP_VARIABLE) {
            world.create_yaml(&std::fs::read_to_string(path).unwrap()).await;
        }
        let partner = std::env::var(COMMAND_VARIABLE).ok();
        Self { world, partner, is_partners_turn: std::env::var_os(FIRST_VARIABLE).is_some(), running: None }
    }

    pub fn skip_turn(&mut self) {
        self.is_partners_turn = !self.is_partners_turn;
    }

    pub async fn begin_act(&mut self) {
        if self.partner.is_some() {
            self.hand_over().await;
        } else if self.running.is_none() {
            let config = std::env::var(CONFIG_VARIABLE).map(|path| format!("--config={path}"));
            let launcher = self.world.controller().args(config.as_deref().ok().as_slice());
            self.running = Some(Box::new(launcher.start().await));
        }
    }

    /// Without a partner, Rollweir takes over from itself.
    pub async fn hand_over(&mut self) {
        self.running = None;
        self.running = Some(match self.partner.as_ref().filter(|_| self.is_partners_turn) {
            Some(partner) => Box::new(self.world.spawn("partner", &mut command(self.world, partner))),
            None => Box::new(self.world.controller().args(&["--leader-elect=false"]).start().await),
        });
        self.skip_turn();
    }
}

fn command(world: &World, partner: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("exec {partner} \"$@\""), "partner", "--leader-elect=false"]);
    command.args(["--namespaced", "--namespace", &world.namespace, "--metricsPort=0", "--healthzPort=0"]);
    command.env("POD_NAMESPACE", &world.namespace).env("KUBECONFIG", &world.identity.kubeconfig);
    command.current_dir(world.folder()).env("AWS_EC2_METADATA_DISABLED", "true");
    command
}
