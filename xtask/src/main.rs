//! Benchmarks, figures and checks of the workspace: `cargo xtask --help`. One task to a file.

mod docs;
mod header;
mod layers;
mod workspace;

use clap::Parser;

/// Benchmarks, figures and checks of the workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the documentation of every crate, with warnings denied.
    Docs,
    /// Generate the C header of the filter.
    Header {
        /// Only check that the stored header is current.
        #[arg(long)]
        check: bool,
    },
    /// Check that the dependencies follow the order of docs/architecture.md.
    Layers,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Docs => docs::run(),
        Task::Header { check } => header::run(check),
        Task::Layers => layers::run(),
    }
}
