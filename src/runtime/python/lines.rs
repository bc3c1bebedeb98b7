//! The three formats of a code object's table of lines.

use super::code::Code;
use super::layout::{Field, Layout};
use super::snapshot::RawFrame;

/// The bytes from the start of a frame's instructions. It is negative before the first has run.
pub(super) fn offset(layout: &Layout, frame: &RawFrame) -> i64 {
    let index = i64::from(frame.position as i32);
    match layout.minor {
        9 => index,
        10 => 2 * index,
        _ => {
            let start = frame.code.wrapping_add(layout[Field::CodeInstructions].into());
            frame.position.wrapping_sub(start) as i64
        }
    }
}

/// Gives 0 for an instruction that has no line, and nothing for an offset outside the code.
pub(super) fn line(minor: u8, code: &Code, offset: i64) -> Option<u32> {
    if offset < 0 {
        return (offset >= -2).then_some(code.first_line);
    }
    let (mut end, mut line) = (0, code.first_line);
    // Takes the length of some instructions, and how their line differs from the one before.
    let mut reaches = |(length, step): (u8, Option<i32>)| {
        end += i64::from(length);
        line = line.wrapping_add_signed(step.unwrap_or(0));
        (offset < end).then(|| step.map_or(0, |_| line))
    };
    let pairs = code.line_table.as_chunks().0.iter();
    let pairs = pairs.map(|&[length, step]| (length, i32::from(step as i8)));
    match minor {
        // Here a step comes after its instructions, and the last line has no end.
        9 => {
            let passed = pairs.take_while(|&(length, _)| reaches((length, None)).is_none());
            Some(passed.fold(code.first_line, |line, (_, step)| line.wrapping_add_signed(step)))
        }
        10 => {
            pairs.map(|(length, step)| (length, (step != -128).then_some(step))).find_map(reaches)
        }
        _ => code.line_table.chunk_by(|_, next| next & 0x80 == 0).map(location).find_map(reaches),
    }
}

fn location(entry: &[u8]) -> (u8, Option<i32>) {
    let step = match entry[0] >> 3 & 15 {
        15 => None,
        13 | 14 => {
            let digits = &entry[1..];
            let count = digits.iter().position(|it| it & 0x40 == 0).map_or(0, |last| last + 1);
            let number = digits[..count].iter().rfold(0, |sum, it| sum << 6 | u32::from(it & 0x3f));
            Some((number >> 1) as i32 * if number & 1 == 0 { 1 } else { -1 })
        }
        form => Some(form.saturating_sub(10).into()),
    };
    (2 * ((entry[0] & 7) + 1), step)
}
