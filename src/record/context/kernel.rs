//! The mappings of the kernel and its modules.

use prec_kernel_abi::attr::SampleType;
use prec_kernel_abi::record::misc;
use prec_kernel_abi::side_band::{FileId, Mmap, SideBand};

use super::encoder::Encoder;
use crate::binary::build_id;
use crate::sys::kernel_image;

/// Gives false if this user may not see where the kernel is.
pub(in crate::record) fn describe_kernel(encoder: &Encoder, out: &mut Vec<u8>) -> bool {
    let Some(text) = kernel_image::text() else { return false };
    let modules = kernel_image::modules();
    let mut push = |path: &str, start, length, file_offset, notes: &[u8]| {
        let mmap = Mmap {
            cpu_mode: misc::KERNEL,
            executable: true,
            pid: -1,
            tid: 0,
            start,
            length,
            file_offset,
            file: build_id::in_notes(notes).map_or(FileId::None, FileId::BuildId),
            protection: 0,
            flags: 0,
            path: path.as_bytes(),
        };
        // `perf sched timehist` names stacks only from the older kind of record, with no build id.
        if encoder.sample_type().contains(SampleType::CALLCHAIN) && mmap.file != FileId::None {
            encoder.push(&SideBand::Mmap(Mmap { file: FileId::None, ..mmap }), out);
        }
        encoder.push(&SideBand::Mmap(mmap), out);
    };
    // perf takes whatever is inside this mapping for the kernel's own code, BPF programs too.
    let image_end = kernel_image::size().map(|size| text.address.saturating_add(size));
    let module = modules.iter().map(|module| module.address).find(|&start| start > text.address);
    let length = image_end.into_iter().chain(module).min().unwrap_or(u64::MAX) - text.address;
    // The name and the offset tell readers where a known symbol was, for undoing KASLR.
    push(
        &format!("[kernel.kallsyms]{}", text.symbol),
        text.address,
        length,
        text.address,
        &kernel_image::notes(),
    );
    for module in &modules {
        let name = module.path.clone().unwrap_or_else(|| format!("[{}]", module.name));
        push(&name, module.address, module.size, 0, &module.notes());
    }
    true
}
