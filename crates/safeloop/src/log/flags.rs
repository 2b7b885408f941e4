//! Naming a log's columns on the command line.

use super::{Column, Columns};

#[derive(clap::Args)]
pub struct ColumnFlags {
    /// The columns of the states, by name or by number from 0.
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    states: Vec<String>,
    /// The columns of the inputs.
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    inputs: Vec<String>,
    /// The columns of the measured disturbances.
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    measured: Vec<String>,
    /// The time column. With it, a gap or a missing sample splits the run.
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// A number like 1,234 has decimals, and does not group thousands.
    #[arg(long)]
    decimal_comma: bool,
}

impl ColumnFlags {
    pub fn columns(&self) -> Columns {
        let typed = |names: &[String]| names.iter().map(|name| Column::typed(name)).collect();
        Columns {
            states: typed(&self.states),
            inputs: typed(&self.inputs),
            measured: typed(&self.measured),
            time: self.time.as_deref().map(Column::typed),
            decimal_comma: self.decimal_comma,
        }
    }
}
