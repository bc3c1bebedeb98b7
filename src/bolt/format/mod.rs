//! The text that BOLT and llvm-profgen read.

mod autofdo;
mod fdata;
mod input;
mod preagg;

use self::input::Input;
use super::functions::Functions;
use super::{Counts, Subject};
use crate::binary::layout::Layout;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Samples by function and offset, for `llvm-bolt --data`.
    Fdata,
    /// Branches and fall-throughs by address, for `llvm-bolt --pa -p`.
    Preagg,
    /// For `llvm-profgen --unsymbolized-profile`.
    Autofdo,
}

impl Format {
    /// The one of BOLT's formats that suits these counts.
    pub fn for_bolt(counts: &Counts) -> Self {
        if counts.prefers_branches() { Self::Preagg } else { Self::Fdata }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Fdata => "fdata",
            Self::Preagg => "preagg",
            Self::Autofdo => "autofdo",
        }
    }
}

/// A profile. The same counts always give the same text.
#[derive(Clone, Debug)]
pub(crate) struct Rendered {
    pub text: Vec<u8>,
    /// The share of the samples, or of the branches, that lie in known functions: from 0 to 1.
    pub matched: f64,
}

impl Subject {
    /// Fails rather than give an empty profile.
    pub fn render(&self, counts: &Counts, format: Format) -> Result<Rendered> {
        let (layout, functions) = (Layout::of(&self.elf), Functions::of(&self.symbols));
        render(&Input { subject: self, layout, functions, counts }, format)
    }
}

fn render(input: &Input, format: Format) -> Result<Rendered> {
    let Input { subject, counts, .. } = input;
    if format != Format::Autofdo && subject.inspection.optimized && !subject.inspection.translatable
    {
        return Err(subject
            .error("is already optimised, and has no table that leads back to the original")
            .remedy("record the original, or optimise it with --enable-bat"));
    }
    let of_branches = |text| Rendered { text, matched: input.share_of_branches() };
    let of_samples = |text, known| Rendered { text, matched: input.share_of_samples(known) };
    let profile = match format {
        Format::Fdata => {
            let (text, known) = fdata::render(input)?;
            (known > 0).then(|| of_samples(text, known))
        }
        Format::Preagg => preagg::render(input).map(of_branches),
        Format::Autofdo if counts.prefers_branches() => {
            autofdo::of_branches(input).map(of_branches)
        }
        Format::Autofdo => {
            let known =
                input.places().into_iter().map(|(_, count)| count).fold(0, u64::saturating_add);
            autofdo::of_samples(input).map(|text| of_samples(text, known))
        }
    };
    match profile {
        Some(profile) => Ok(profile),
        None if subject.inspection.stripped => Err(subject
            .error("is stripped, and no sample is in a function that it names")
            .remedy("use the binary from before it was stripped, or install its debug file")),
        None => Err(subject
            .error("has no samples in its functions")
            .remedy("record for longer, and check that this is the binary that ran")),
    }
}
