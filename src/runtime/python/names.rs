//! The frames of one process's code objects, cached for as long as they are in use.

use rustc_hash::FxHashMap;

use super::code::Code;
use super::lines;
use super::memory::Memory;
use super::snapshot::RawFrame;
use crate::process::Language;
use crate::runtime::frame::Frame;

/// Roughly in bytes. Code that is not met while this much other code is, is forgotten.
const GENERATION: usize = 4 << 20;
const OVERHEAD: usize = 200;

#[derive(Default)]
pub(super) struct Names {
    /// By address and stamp.
    young: FxHashMap<(u64, u64), Known>,
    old: FxHashMap<(u64, u64), Known>,
    young_size: usize,
}

struct Known {
    code: Code,
    /// By offset.
    frames: FxHashMap<i64, Frame>,
}

impl Known {
    fn frame_size(&self) -> usize {
        OVERHEAD + self.code.function.len() + self.code.file.len()
    }
}

impl Names {
    /// Gives nothing for a frame that Python itself would not show.
    pub fn frame(&mut self, memory: Memory, raw: &RawFrame) -> Option<Frame> {
        if raw.code == 0 {
            return None;
        }
        self.sure_frame(memory, raw).unwrap_or_else(|| Some(Frame::unsure(Language::Python)))
    }

    fn sure_frame(&mut self, memory: Memory, raw: &RawFrame) -> Option<Option<Frame>> {
        if self.young_size > GENERATION {
            (self.old, self.young_size) = (std::mem::take(&mut self.young), 0);
        }
        let key = (raw.code, raw.stamp);
        if !self.young.contains_key(&key) {
            let known = self.old.remove(&key).or_else(|| {
                let code = Code::read(memory, raw.code, raw.stamp)?;
                Some(Known { code, frames: FxHashMap::default() })
            })?;
            self.young_size +=
                known.code.line_table.len() + (1 + known.frames.len()) * known.frame_size();
            self.young.insert(key, known);
        }
        let known = self.young.get_mut(&key)?;
        if known.code.is_shim() {
            return Some(None);
        }
        let offset = lines::offset(memory.layout, raw);
        if !known.frames.contains_key(&offset) {
            let Code { function, file, .. } = &known.code;
            let line = lines::line(memory.layout.minor, &known.code, offset)?;
            known.frames.insert(offset, Frame::new(Language::Python, function, file, line));
            self.young_size += known.frame_size();
        }
        Some(known.frames.get(&offset).cloned())
    }
}
