//! BOLT's `.fdata` without branches: a header, and then `1 FUNCTION OFFSET COUNT`.

use super::input::{Input, summed};
use crate::bolt::functions::Naming;
use crate::bolt::translation::Translation;
use crate::error::Result;

/// Also gives the number of samples in it.
pub(super) fn render(input: &Input) -> Result<(Vec<u8>, u64)> {
    let translation = translation_of(input)?;
    let (mut places, mut naming) = (input.places(), Naming::ByAddress);
    if let Some(translation) = &translation {
        naming = Naming::BySourceFile;
        places = summed(places.into_iter().filter_map(|((function, offset), count)| {
            let (owner, offset) = translation.translate(function.start, offset);
            Some(((input.function(owner)?, offset), count))
        }));
    }
    let groups: Vec<_> = places.chunk_by(|((a, _), _), ((b, _), _)| a == b).collect();
    let functions: Vec<_> = groups.iter().map(|group| group[0].0.0).collect();

    let mut text = Vec::from("no_lbr");
    for event in &input.counts.events {
        text.extend(format!(" {}:", event.replace(char::is_whitespace, "_")).bytes());
    }
    // llvm-bolt takes these two lines in this order only.
    text.extend(if translation.is_some() { "\nboltedcollection\n" } else { "\n" }.bytes());
    let mut samples = 0_u64;
    for (group, name) in groups.iter().zip(input.functions.names(&functions, naming)) {
        let Some(name) = escaped(name) else { continue };
        for &((_, offset), count) in *group {
            text.extend_from_slice(b"1 ");
            text.extend_from_slice(&name);
            text.push(b' ');
            push_hex(&mut text, offset);
            text.push(b' ');
            text.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
            text.push(b'\n');
            samples = samples.saturating_add(count);
        }
    }
    Ok((text, samples))
}

fn translation_of(Input { subject, .. }: &Input) -> Result<Option<Translation>> {
    let unreadable = || {
        subject
            .error("has an address translation table that this release cannot read")
            .remedy("record the original, or optimise it with BOLT 19 or later")
    };
    let read = || Translation::of(&subject.elf).ok_or_else(unreadable);
    subject.inspection.translatable.then(read).transpose()
}

/// `None` for a name that the format cannot hold.
fn escaped(name: Vec<u8>) -> Option<Vec<u8>> {
    let is_special = |byte: &u8| matches!(byte, b' ' | b'\\');
    if name.is_empty() || name.contains(&b'\n') {
        None
    } else if name.iter().any(is_special) {
        let escape = |byte| is_special(&byte).then_some(b'\\').into_iter().chain([byte]);
        Some(name.into_iter().flat_map(escape).collect())
    } else {
        Some(name)
    }
}

fn push_hex(text: &mut Vec<u8>, number: u64) {
    let places = (0..number.max(1).ilog2() / 4 + 1).rev();
    text.extend(places.map(|place| b"0123456789abcdef"[(number >> (4 * place) & 15) as usize]));
}
