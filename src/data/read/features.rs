//! Facts about a recording as a whole.

use std::collections::BTreeMap;

use prec_kernel_abi::Cursor;
use prec_kernel_abi::feature::{Accounts, BuildIdEntry, bit, read_list, read_string};
use prec_kernel_abi::record::Records;

/// The feature sections. A damaged one reads as missing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Features(BTreeMap<u8, Vec<u8>>);

/// Events that were counted together.
pub(crate) struct EventGroup<'a> {
    pub name: &'a [u8],
    /// The index of its first event.
    pub leader: u32,
    pub size: u32,
}

impl Features {
    pub(super) fn insert(&mut self, bit: u8, body: &[u8]) {
        self.0.insert(bit, body.to_vec());
    }

    pub(super) fn append(&mut self, bit: u8, bytes: &[u8]) {
        self.0.entry(bit).or_default().extend_from_slice(bytes);
    }

    /// Each feature's number and body, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u8, &[u8])> {
        self.0.iter().map(|(&bit, body)| (bit, body.as_slice()))
    }

    /// The body of one of [`bit`]'s features.
    pub fn raw(&self, bit: u8) -> Option<&[u8]> {
        self.0.get(&bit).map(Vec::as_slice)
    }

    /// A feature that is one string: `HOSTNAME`, `OSRELEASE`, `VERSION`, `ARCH`, `CPUDESC`, `CPUID`.
    pub fn string(&self, bit: u8) -> Option<String> {
        let text = read_string(&mut Cursor::new(self.raw(bit)?)).ok()?;
        Some(String::from_utf8_lossy(text).into_owned())
    }

    /// The recorder's command line.
    pub fn command_line(&self) -> Option<Vec<String>> {
        let words = read_list(&mut Cursor::new(self.raw(bit::CMDLINE)?), read_string).ok()?;
        Some(words.into_iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect())
    }

    /// The times of the first and the last sample as the recorder stated them, or zeros.
    pub fn sample_times(&self) -> [u64; 2] {
        Cursor::new(self.raw(bit::SAMPLE_TIME).unwrap_or_default()).read().unwrap_or_default()
    }

    /// The table of build ids. Mappings can carry more.
    pub fn build_ids(&self) -> impl Iterator<Item = BuildIdEntry<'_>> {
        Records::new(self.raw(bit::BUILD_ID).unwrap_or_default()).filter_map(BuildIdEntry::decode)
    }

    pub fn groups(&self) -> Vec<EventGroup<'_>> {
        let mut body = Cursor::new(self.raw(bit::GROUP_DESC).unwrap_or_default());
        let groups = read_list(&mut body, |body| {
            Ok(EventGroup { name: read_string(body)?, leader: body.read()?, size: body.read()? })
        });
        groups.unwrap_or_default()
    }

    pub(super) fn accounts(&self) -> Option<Accounts> {
        Accounts::decode(self.raw(bit::ACCOUNTS)?).ok()
    }

    pub(super) fn unknown_count(&self) -> u64 {
        self.0.keys().filter(|&&number| number > bit::PMU_CAPS && number != bit::ACCOUNTS).count()
            as u64
    }
}
