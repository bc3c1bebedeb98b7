//! Compressed records, as perf's one stream and as prec's frames.
#![no_main]

use prec_kernel_abi::file::Preamble;
use prec_kernel_abi::record::{self, record_type};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let &[choices, part_size, ref content @ ..] = bytes else { return };
    let [as_prec, newer, valid_zstd] = [1, 2, 4].map(|bit| choices & bit != 0);
    let mut file = prec_fuzz::pipe_header();
    if as_prec {
        record::encode(record_type::PADDING, 0, &mut file, |out| out.extend(Preamble::MAGIC));
    }
    // Chance alone rarely makes a frame, and would leave what is inside one untested.
    let data =
        if valid_zstd { zstd::bulk::compress(content, 1).unwrap() } else { content.to_vec() };
    for part in data.chunks(1 + usize::from(part_size).pow(2)) {
        let kind = if newer { record_type::COMPRESSED2 } else { record_type::COMPRESSED };
        record::encode(kind, 0, &mut file, |out| {
            if newer {
                out.extend((part.len() as u64).to_le_bytes());
            }
            out.extend(part);
        });
    }
    prec_fuzz::read_all(&file);
});
