//! The counts of `prec stat`, as text, CSV or JSON.

mod line;
mod report;

pub(crate) use line::CountFormat;
pub(crate) use report::CountReport;
