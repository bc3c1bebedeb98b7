//! Which columns a report's text has.

use crate::analysis::keys::SortKey;
use crate::analysis::rows::percent;
use crate::profile::Weight;

/// The numbers that are shown beside the shares.
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    pub samples: bool,
    pub period: bool,
    pub unit: BranchFigure,
}

/// What the branches of a call tree are measured in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum BranchFigure {
    #[default]
    Percent,
    Period,
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Figure {
    Children,
    Own,
    ChildrenLatency,
    Latency,
    Samples,
    Period,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Figure(Figure),
    Key(SortKey),
}

pub(crate) struct Style<'a> {
    pub figures: Figures,
    pub fields: &'a [Field],
    /// The `fields` come first, in their order, and shares are shown only if they are among them.
    pub has_all_fields: bool,
    pub separator: Option<&'a str>,
    /// There are no comments.
    pub is_quiet: bool,
}

impl Figure {
    pub fn is_latency(self) -> bool {
        matches!(self, Self::ChildrenLatency | Self::Latency)
    }

    /// With its width.
    pub(super) fn heading(self, among: &[Self]) -> (&'static str, usize) {
        match self {
            Self::Children => ("Children", 8),
            Self::Own if among.contains(&Self::Children) => ("Self", 8),
            Self::Own => ("Overhead", 8),
            Self::ChildrenLatency | Self::Latency => ("Latency", 8),
            Self::Samples => ("Samples", 12),
            Self::Period => ("Period", 12),
        }
    }

    pub(super) fn text(self, [own, total]: [Weight; 2], whole: u64) -> String {
        match self {
            Self::Children | Self::ChildrenLatency => {
                format!("{:.2}%", percent(total.period, whole))
            }
            Self::Own | Self::Latency => format!("{:.2}%", percent(own.period, whole)),
            Self::Samples => own.samples.to_string(),
            Self::Period => own.period.to_string(),
        }
    }
}

impl Style<'_> {
    pub(super) fn shown(&self, children: bool, prefers_latency: bool) -> Vec<Figure> {
        let mut usual = [
            (Figure::Children, children && !self.has_all_fields),
            (Figure::ChildrenLatency, children && !self.has_all_fields),
            (Figure::Own, !self.has_all_fields),
            (Figure::Latency, !self.has_all_fields),
            (Figure::Samples, self.figures.samples),
            (Figure::Period, self.figures.period),
        ];
        if prefers_latency {
            usual[..4].chunks_mut(2).for_each(<[_]>::reverse);
        }
        let is_shown =
            |&(it, is_usual): &(_, bool)| is_usual || self.fields.contains(&Field::Figure(it));
        usual.into_iter().filter(is_shown).map(|(figure, _)| figure).collect()
    }

    /// The columns that come first, as indices into `figures` and then `keys`.
    pub(super) fn order(&self, figures: &[Figure], keys: &[SortKey]) -> Vec<usize> {
        let all =
            figures.iter().copied().map(Field::Figure).chain(keys.iter().copied().map(Field::Key));
        let mut order = Vec::new();
        for field in self.fields.iter().filter(|_| self.has_all_fields) {
            order.extend(all.clone().enumerate().filter(|(_, it)| it == field).map(|(at, _)| at));
        }
        order
    }
}
