//! Finding the rule for an address, and remembering it.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ends::ShortStack;
use super::isa::Isa;
use super::jit_tables::JitTables;
use super::rule::{Rule, Site};
use super::tables::{Context, Tables, rule_in_function};
use crate::binary::jit::code::Code;
use crate::process::{AddressSpace, Object, ObjectKind};

/// The cache starts again when it holds this many rules.
const MAX_CACHED: usize = 28 << 10;

/// Where an unwinder gets tables. Each gives `None` if the object has none.
pub(crate) trait Catalog {
    /// It is asked once for each address that the unwinder has not met.
    fn tables(&self, object: &Arc<Object>) -> Result<Option<Arc<Tables>>, Loading>;

    /// For a process's anonymous code.
    fn jit_tables(&self, object: &Object) -> Result<Option<Arc<JitTables>>, Loading>;
}

/// Tables are on their way, and the catalog does not wait for them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loading;

impl From<Loading> for ShortStack {
    fn from(_: Loading) -> Self {
        Self::Shortened
    }
}

/// New processes and new mappings leave these as they are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SiteKey {
    object: u64,
    offset: u64,
    is_return: bool,
}

/// Many generated functions have the same tables.
#[derive(PartialEq, Eq, Hash)]
struct GeneratedKey {
    /// A hash of them.
    eh_frame: u64,
    size: u64,
    offset: u64,
}

#[derive(Default)]
pub(super) struct Rules {
    known: FxHashMap<SiteKey, Site>,
    /// Samples land all over a function, most of which has one rule. By object and first offset,
    /// with the end.
    stretches: BTreeMap<(u64, u64), (u64, Rule)>,
    generated: FxHashMap<GeneratedKey, Option<Rule>>,
    /// The catalog's answers, by object.
    pub jit_tables: FxHashMap<u64, Option<Arc<JitTables>>>,
    context: Option<Context>,
}

impl Rules {
    fn make_room(&mut self) {
        if self.known.len() + self.stretches.len() + self.generated.len() >= MAX_CACHED {
            self.known.clear();
            self.stretches.clear();
            self.generated.clear();
        }
    }
}

/// The rules of one sample's process.
pub(super) struct Lookup<'a, C> {
    pub rules: &'a mut Rules,
    pub isa: Isa,
    pub space: &'a AddressSpace,
    pub catalog: &'a C,
    /// On a jitdump's clock, or the end of time if the sample has another.
    pub time: u64,
    pub met_loading: bool,
}

impl<C: Catalog> Lookup<'_, C> {
    /// Also gives the address, from which any signature is taken off.
    #[inline]
    pub fn without_signature(
        &mut self,
        mut address: u64,
        is_return: bool,
    ) -> Result<(u64, Site), Loading> {
        for bits in self.isa.address_bits() {
            address &= u64::MAX >> (64 - bits);
            let site = self.at(address, is_return)?;
            if !matches!(site.rule, Rule::Unmapped) {
                return Ok((address, site));
            }
        }
        Ok((address, Rule::Unmapped.into()))
    }

    pub fn at(&mut self, address: u64, is_return: bool) -> Result<Site, Loading> {
        let instruction = address.wrapping_sub(is_return.into());
        let site = match self.space.find(instruction).filter(|it| it.executable) {
            None => Ok(Rule::Unmapped.into()),
            Some(it) if it.object.kind == ObjectKind::Anonymous => {
                let rule = self.in_generated_code(&it.object, instruction);
                rule.map(|rule| Site { is_generated: true, ..rule.into() })
            }
            Some(it) => self.in_file(&it.object, it.offset_of(address), is_return),
        };
        self.met_loading |= site.is_err();
        site
    }

    fn in_file(
        &mut self,
        object: &Arc<Object>,
        offset: u64,
        is_return: bool,
    ) -> Result<Site, Loading> {
        let rules = &mut *self.rules;
        if !is_return
            && let Some((start, (end, rule))) =
                rules.stretches.range(..=(object.id, offset)).next_back()
            && start.0 == object.id
            && offset < *end
        {
            return Ok(rule.clone().into());
        }
        let key = SiteKey { object: object.id, offset, is_return };
        if let Some(site) = rules.known.get(&key) {
            return Ok(site.clone());
        }
        let (site, stretch) =
            self.catalog.tables(object)?.map_or((Rule::Undescribed.into(), 0..0), |tables| {
                tables.site(offset, is_return, rules.context.get_or_insert_default())
            });
        rules.make_room();
        if !stretch.is_empty() {
            rules.stretches.insert((object.id, stretch.start), (stretch.end, site.rule.clone()));
        }
        if is_return || stretch.is_empty() {
            rules.known.insert(key, site.clone());
        }
        Ok(site)
    }

    fn in_generated_code(&mut self, object: &Object, address: u64) -> Result<Rule, Loading> {
        self.rules.make_room();
        let Rules { generated, jit_tables, context, .. } = &mut *self.rules;
        let tables = match jit_tables.entry(object.id) {
            Entry::Occupied(tables) => tables.into_mut(),
            Entry::Vacant(place) => place.insert(self.catalog.jit_tables(object)?),
        };
        let look = |code: &Code| {
            let (eh_frame, offset) = (code.eh_frame()?, address - code.start);
            let key = GeneratedKey {
                eh_frame: FxBuildHasher.hash_one(eh_frame),
                size: code.size,
                offset,
            };
            let evaluate = || {
                rule_in_function(
                    self.isa,
                    eh_frame,
                    code.size,
                    offset,
                    context.get_or_insert_default(),
                )
            };
            generated.entry(key).or_insert_with(evaluate).clone()
        };
        let rule = tables.as_ref().and_then(|tables| tables.with_code(address, self.time, look));
        Ok(rule.unwrap_or(Rule::Undescribed))
    }
}
