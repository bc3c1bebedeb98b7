//! Machine code as text, in the syntax of the GNU assembler.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Formatter, GasFormatter, OpKind};
use object::Architecture;
use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

const MNEMONIC_WIDTH: usize = 7;

pub(super) struct Decoded {
    pub address: u64,
    pub size: u64,
    /// It lacks its last operand if that is a [`Target::Jump`] or a [`Target::Call`].
    pub text: String,
    pub target: Option<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Jump(u64),
    Call(u64),
    /// The address of the pointer that a call or a jump goes through.
    Slot(u64),
}

/// Gives `None` for an instruction set that is not known.
pub(super) fn decode(architecture: Architecture, code: &[u8], start: u64) -> Option<Vec<Decoded>> {
    match architecture {
        Architecture::X86_64 | Architecture::X86_64_X32 => Some(x86(64, code, start)),
        Architecture::I386 => Some(x86(32, code, start)),
        Architecture::Aarch64 => {
            let words = code.as_chunks().0.iter().zip((0..).step_by(4));
            Some(words.map(|(word, at)| aarch64(word, start.wrapping_add(at))).collect())
        }
        _ => None,
    }
}

fn x86(bits: u32, code: &[u8], start: u64) -> Vec<Decoded> {
    let mut formatter = GasFormatter::new();
    let options = formatter.options_mut();
    options.set_uppercase_hex(false);
    options.set_small_hex_numbers_in_decimal(false);
    options.set_rip_relative_addresses(true);
    let (mut all, mut at) = (Vec::new(), 0);
    while at < code.len() {
        let address = start.wrapping_add(at as u64);
        let instruction =
            Decoder::with_ip(bits, &code[at..], address, DecoderOptions::NONE).decode();
        if instruction.is_invalid() {
            all.push(Decoded {
                address,
                size: 1,
                text: format!(".byte   {:#04x}", code[at]),
                target: None,
            });
            at += 1;
            continue;
        }
        let is_direct =
            matches!(instruction.op0_kind(), OpKind::NearBranch32 | OpKind::NearBranch64);
        let target = match instruction.flow_control() {
            FlowControl::Call if is_direct => Some(Target::Call(instruction.near_branch_target())),
            _ if is_direct => Some(Target::Jump(instruction.near_branch_target())),
            FlowControl::IndirectCall | FlowControl::IndirectBranch => (instruction
                .is_ip_rel_memory_operand())
            .then(|| Target::Slot(instruction.ip_rel_memory_address())),
            _ => None,
        };
        let (mut mnemonic, mut operands) = (String::new(), String::new());
        formatter.format_mnemonic(&instruction, &mut mnemonic);
        if !is_direct {
            formatter.format_all_operands(&instruction, &mut operands);
        }
        all.push(Decoded {
            address,
            size: instruction.len() as u64,
            text: format!("{mnemonic:MNEMONIC_WIDTH$} {operands}"),
            target,
        });
        at += instruction.len();
    }
    all
}

fn aarch64(word: &[u8; 4], address: u64) -> Decoded {
    let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
        let text = format!(".inst   {:#010x}", u32::from_le_bytes(*word));
        return Decoded { address, size: 4, text, target: None };
    };
    let whole = instruction.to_string();
    let (mnemonic, operands) = whole.split_once(' ').unwrap_or((&whole, ""));
    let mut text = format!("{mnemonic:MNEMONIC_WIDTH$} {operands}");
    let distance = instruction.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(distance) => Some(*distance),
        _ => None,
    });
    // Such an operand comes last, and is printed as a distance from `$`.
    let target = distance.zip(text.find('$')).and_then(|(distance, at)| {
        text.truncate(at);
        let base = if instruction.opcode == Opcode::ADRP { address & !0xfff } else { address };
        let target = base.wrapping_add_signed(distance);
        match instruction.opcode {
            Opcode::BL => Some(Target::Call(target)),
            Opcode::B | Opcode::Bcc(_) | Opcode::BCcc(_) => Some(Target::Jump(target)),
            Opcode::CBZ | Opcode::CBNZ | Opcode::TBZ | Opcode::TBNZ => Some(Target::Jump(target)),
            _ => {
                text = format!("{text}{target:#x}");
                None
            }
        }
    });
    Decoded { address, size: 4, text, target }
}
