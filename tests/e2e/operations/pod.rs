//! Runs a rendered Deployment's containers as plain processes, since the sandbox has no container engine.
//!
//! Each has its own command, args, environment and mounts, and the pod's ServiceAccount. A mount becomes a folder, so
//! two containers see each other's sockets only if they mount the same volume.

use std::process::Command;

use rollweir_tests::{Identity, OrFail, Process, Value, World, binary, items};

use super::LOOPBACK_PORTS;

pub struct Pod {
    pub identity: Identity,
    _containers: Vec<Process>,
}

impl Pod {
    pub async fn run(world: &World, spec: &Value) -> Self {
        let identity =
            world.sandbox.service_account(&world.namespace, text(&spec["serviceAccountName"])).await.or_fail();
        let mut containers = Vec::new();
        for container in items(&spec["containers"]) {
            let mounts = Mounts { world, container };
            mounts.fill(spec).await;
            containers
                .push(world.spawn(text(&container["name"]), mounts.command().env("KUBECONFIG", &identity.kubeconfig)));
        }
        Self { identity, _containers: containers }
    }
}

struct Mounts<'a> {
    world: &'a World,
    container: &'a Value,
}

impl Mounts<'_> {
    async fn fill(&self, spec: &Value) {
        for mount in items(&self.container["volumeMounts"]) {
            let name = text(&mount["name"]);
            std::fs::create_dir_all(self.world.folder().join(name)).or_fail();
            let volume = items(&spec["volumes"]).iter().find(|volume| volume["name"] == name).unwrap();
            let Some(source) = volume["configMap"]["name"].as_str() else { continue };
            let source = self.world.get(&format!("ConfigMap/{source}")).await;
            for (file, contents) in source["data"].as_object().unwrap() {
                self.world.write(&format!("{name}/{file}"), &self.relocate(contents));
            }
        }
    }

    fn command(&self) -> Command {
        let (program, words) = items(&self.container["command"]).split_first().unwrap();
        let mut command = Command::new(binary(text(program)));
        command.args(words.iter().chain(items(&self.container["args"])).map(|word| self.relocate(word)));
        if program == "rollweir" {
            command.args(LOOPBACK_PORTS);
        }
        for variable in items(&self.container["env"]) {
            let value = match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
                Some("metadata.namespace") => self.world.namespace.clone(),
                _ => self.relocate(&variable["value"]),
            };
            command.env(text(&variable["name"]), value);
        }
        command
    }

    /// Rewrites the paths under this container's mounts. The harness gives it a /tmp of its own.
    fn relocate(&self, value: &Value) -> String {
        let mounts = items(&self.container["volumeMounts"]).iter().filter(|mount| mount["mountPath"] != "/tmp");
        mounts.fold(text(value).to_owned(), |value, mount| {
            value.replace(text(&mount["mountPath"]), &self.world.folder().join(text(&mount["name"])).to_string_lossy())
        })
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}
