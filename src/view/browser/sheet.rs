//! A page with its data worked out.

use std::sync::Arc;

use super::annotation::Annotation;
use super::flame::Flame;
use super::keys::Action;
use super::outline::Outline;
use super::place::{Choice, Cursor, Page, Place};
use super::scene::{Scene, Settings};
use crate::analysis::browse::Model;

pub(super) enum Sheet {
    Outline(Outline),
    Flame(Flame),
    Annotation(Annotation),
}

impl Sheet {
    pub fn new(model: &Arc<Model>, settings: &Settings, place: &Place) -> Self {
        let scene = Scene::new(model, settings, place);
        match &place.page {
            Page::Annotation(subject, code) => {
                Self::Annotation(Annotation::new(scene, place, subject, code))
            }
            Page::Flame => Self::Flame(Flame::new(scene, place)),
            _ => Self::Outline(Outline::new(scene, place)),
        }
    }

    pub fn into_cursor(self) -> Cursor {
        match self {
            Self::Outline(outline) => outline.cursor,
            Self::Flame(flame) => flame.cursor,
            Self::Annotation(annotation) => annotation.cursor,
        }
    }

    pub fn choice(&mut self) -> Choice {
        match self {
            Self::Outline(outline) => outline.choice(),
            Self::Flame(flame) => flame.choice(),
            Self::Annotation(annotation) => annotation.choice(),
        }
    }

    /// Gives false if the action is not for the page itself.
    pub fn act(&mut self, action: Action, (width, page): (usize, usize)) -> bool {
        match self {
            Self::Outline(outline) => outline.act(action, page),
            Self::Flame(flame) => flame.act(action, page, width),
            Self::Annotation(annotation) => annotation.act(action, page),
        }
    }
}
