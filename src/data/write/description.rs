//! The events and features of a recording that is being written.

use std::collections::BTreeMap;

use prec_kernel_abi::feature::{Accounts, Compression, EventDesc, bit};
use zerocopy::IntoBytes;

use super::compress;

/// Feature bodies by their numbers.
pub(crate) type FeatureBodies = BTreeMap<u8, Vec<u8>>;

/// What a reader needs before any record.
#[derive(Clone, Debug)]
pub(crate) struct Description {
    pub events: Vec<EventDesc>,
    /// The writer replaces `EVENT_DESC`, `DIR_FORMAT`, `COMPRESSED` and its own accounts.
    pub features: FeatureBodies,
    /// The zstd level for what [`Writer::ring`] writes.
    pub compression: Option<i32>,
}

impl Description {
    pub(super) fn update_features(&mut self, accounts: &Accounts, ratio: u32) {
        self.features.insert(bit::EVENT_DESC, EventDesc::encode_all(&self.events));
        self.features.insert(bit::ACCOUNTS, accounts.encode());
        if let Some(level) = self.compression {
            let max_expanded = compress::MAX_EXPANDED as u32;
            let body = Compression {
                version: 0,
                method: Compression::ZSTD,
                level: level as u32,
                ratio,
                max_expanded,
            };
            self.features.insert(bit::COMPRESSED, body.as_bytes().to_vec());
        }
    }
}
