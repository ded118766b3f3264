//! `set image`: changes the pod template, in the Rollout or in its `workloadRef`.

use anyhow::{Result, ensure};
use clap::Subcommand;
use rollweir_access::Holder;
use rollweir_views::patches::image_patch;

use crate::context::Context;
use crate::subject::Subjects;

#[derive(Subcommand)]
pub enum Set {
    /// Change the images of containers and init containers
    Image {
        /// The Rollout, then CONTAINER=IMAGE for each container; `*=IMAGE` sets them all
        #[arg(required = true, value_name = "NAME CONTAINER=IMAGE")]
        words: Vec<String>,
    },
}

impl Set {
    pub async fn run(self, context: &Context) -> Result<()> {
        let Self::Image { words } = self;
        let (assignments, subject): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word.contains('='));
        ensure!(!assignments.is_empty() && !subject.is_empty(), "usage: set image NAME CONTAINER=IMAGE...");
        let cluster = context.connect().await?;
        let (_, holder) = Holder::find(&cluster, &Subjects::from(subject).one_rollout()?).await?;
        let patch = image_patch(holder.template(), holder.pointer, &assignments)?;
        context.printer.confirm(&cluster.patch(holder.kind, &holder.name, &patch).await?, "image updated")
    }
}
