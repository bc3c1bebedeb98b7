//! The browser, on a recording.

use crate::analysis::annotation::{Listing, Sources};
use crate::analysis::browse::{Model, Samples};
use crate::analysis::call_tree::{Direction, Shape};
use crate::analysis::report::ReportOptions;
use crate::cli::{browser, message};
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::profile::{Frame, Profile, Retention};
use crate::sample::Machine;
use crate::view::browser::{Browser, Settings};
use crate::view::report::Figures;

/// Whether to browse. `text_flag` is one that only text can honour, and so asks for text.
pub(super) fn is_wanted(is_asked: bool, text_flag: Option<&str>) -> Result<bool> {
    match text_flag {
        Some(flag) if is_asked => Err(Error::usage(format!("--tui cannot be used with {flag}"))
            .remedy("leave out one of them")),
        None if is_asked && !browser::has_screen() => {
            Err(Error::usage("--tui needs a terminal").remedy("leave it out to get text"))
        }
        _ => Ok(text_flag.is_none() && browser::has_screen()),
    }
}

/// Keys can zoom to any thread or function, whatever the rows are.
pub(super) fn retention(for_text: Retention) -> Retention {
    Retention { by_process: true, by_thread: true, functions: true, ..for_text }
}

/// `direction` is that of call chains, if a flag has set it.
pub(super) fn run(
    options: &ReportOptions,
    figures: Figures,
    direction: Option<Direction>,
    recording: &Recording,
    profile: &Profile,
    machine: &Machine,
) -> Result<()> {
    let has_chains = options.trees.shape != Shape::None;
    let mut samples = Samples::of(profile, options.children || has_chains);
    samples.status.warnings.splice(..0, recording.warnings());
    let mut settings = Settings {
        objects: options.objects.clone(),
        is_relative: options.is_relative,
        shows_total: options.children,
        shows_samples: figures.samples,
        shows_period: figures.period,
        has_chains,
        is_fractal: options.trees.shape == Shape::Fractal,
        direction,
        threshold: options.trees.threshold,
        ..Settings::new(&options.keys)
    };
    (settings.layout.children, settings.layout.limit) = (options.children, options.limit);
    if let Some(latency) =
        profile.events().iter().find(|it| options.prefers_latency && it.is_latency)
    {
        let place = samples.events.iter().position(|it| it.name.starts_with(&latency.title()));
        settings.event = place.unwrap_or(0);
    }
    let mut model = Model::new(samples, &options.keys);
    model.sort_stacks();
    let mut view = Browser::new(model, settings);
    let list = |frame: &Frame| Listing::of(machine, frame, &mut Sources::default());
    message::hold();
    let outcome = browser::run(&mut view, &crossbeam_channel::never::<()>(), |_, _| true, list);
    message::release();
    outcome
}
