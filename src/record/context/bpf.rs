//! The names of BPF programs. The kernel announces one only when it is loaded or unloaded.

use prec_kernel_abi::ksymbol::Ksymbol;
use prec_kernel_abi::sample::SampleId;

use super::encoder::Encoder;
use crate::sys::bpf::{self, BpfFunction};

pub(in crate::record) fn describe_bpf_programs(encoder: &Encoder, out: &mut Vec<u8>) {
    let identity = SampleId { id: encoder.id, ..SampleId::default() };
    for BpfFunction { start, length, name } in bpf::functions() {
        let name = name.as_bytes();
        let symbol = Ksymbol { start, length, kind: Ksymbol::BPF, unregistered: false, name };
        symbol.encode(&identity, encoder.sample_type(), out);
    }
}
