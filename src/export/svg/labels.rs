//! Names and numbers as a flame graph shows them.

use crate::symbols::name_parts;

/// For text and attributes. Control codes must be gone already.
pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub(super) fn grouped(number: u64) -> String {
    match (number / 1000, number % 1000) {
        (0, low) => low.to_string(),
        (high, low) => format!("{},{low:03}", grouped(high)),
    }
}

pub(super) fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub(super) fn amount(period: u64, is_time: bool) -> String {
    let units = [(1_000_000_000, "s"), (1_000_000, "ms"), (1000, "µs")];
    match units.into_iter().find(|&(size, _)| period >= size) {
        _ if !is_time => counted(period, "event"),
        Some((size, unit)) => format!("{:.2} {unit}", period as f64 / size as f64),
        None => format!("{period} ns"),
    }
}

/// The last two parts of a name's path and the last alone, for a narrow frame:
/// `<a::List<T> as b::Walk>::next` gives `List::next` and `next`.
pub(super) fn short(name: &str) -> [String; 2] {
    let parts = name_parts(name);
    [2, 1].map(|count| parts[parts.len().saturating_sub(count)..].join("::"))
}

/// As much of a name as fits into `room` characters. The script does the same.
pub(super) fn fitted(name: &str, room: usize) -> String {
    let [short, last] = short(name);
    match [name, &short, &last].into_iter().find(|it| it.chars().count() <= room) {
        Some(whole) => whole.to_owned(),
        None if room < 3 => String::new(),
        None => last.chars().take(room - 1).chain(['…']).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_frame_keeps_the_telling_part_of_its_name() {
        let name = "<alloc::vec::Vec<fn() -> u8> as core::ops::Drop>::drop_all";
        let labels = [99, 20, 8, 5, 2].map(|room| fitted(name, room));
        assert_eq!(labels, [name, "Vec::drop_all", "drop_all", "drop…", ""]);
        assert_eq!(
            short("std::vector<int, a::b<int> >::push_back(int const&)"),
            ["vector::push_back", "push_back"]
        );
        assert_eq!(short("a::sort::<b::C>")[0], "a::sort");
        assert_eq!(short("n::a<b::c>::operator< <d::e>"), ["a::operator<", "operator<"]);
    }
}
