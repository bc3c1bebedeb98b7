//! The letters after an event or a group.

use prec_kernel_abi::attr::Flags;

use super::argument::Argument;
use super::{Event, Purpose};
use crate::error::Result;

const LETTERS: &str = "ukhpPSDGHIeW";
const PRIVILEGE_LEVELS: Flags =
    Flags::EXCLUDE_USER.union(Flags::EXCLUDE_KERNEL).union(Flags::EXCLUDE_HV);
const HOST_AND_GUEST: Flags = Flags::EXCLUDE_HOST.union(Flags::EXCLUDE_GUEST);

pub(crate) fn are_modifiers(text: &str) -> bool {
    text.chars().all(|letter| LETTERS.contains(letter))
}

/// Applies an event's own modifiers, and then its group's.
pub(super) fn apply(
    event: &mut Event,
    [own, group]: [&str; 2],
    leads: bool,
    purpose: Purpose,
    argument: Argument,
) -> Result<()> {
    let mut flags = event.attr.flags;
    // As in perf, guests are left out by default only where there is no modifier at all.
    flags.set(Flags::EXCLUDE_GUEST, own.is_empty());
    let (mut precision, mut side_chosen) = (0, false);
    for (letters, is_own) in [(own, true), (group, false)] {
        for (index, letter) in letters.char_indices() {
            let place = &letters[index..index + letter.len_utf8()];
            let refuse = |cause: &str, remedy: &str| {
                Err(argument.error(place, format!("`{letter}` {cause}")).remedy(remedy))
            };
            if letter != 'p' && letters[..index].contains(letter) {
                return refuse("is given twice", "give each modifier once");
            }
            if matches!(letter, 'u' | 'p') && !side_chosen {
                flags |= Flags::EXCLUDE_GUEST;
            }
            // The first letter of a kind excludes all that is not named.
            if "ukh".contains(letter) && !std::mem::replace(&mut event.privilege_chosen, true) {
                flags |= PRIVILEGE_LEVELS;
            }
            if "GH".contains(letter) && !std::mem::replace(&mut side_chosen, true) {
                flags |= HOST_AND_GUEST;
            }
            match letter {
                'u' => flags -= Flags::EXCLUDE_USER,
                'k' => flags -= Flags::EXCLUDE_KERNEL,
                'h' => flags -= Flags::EXCLUDE_HV,
                'G' => flags -= Flags::EXCLUDE_GUEST,
                'H' => flags -= Flags::EXCLUDE_HOST,
                'I' => flags |= Flags::EXCLUDE_IDLE,
                'p' if precision == 3 => return refuse("is given too often", "use at most ppp"),
                'p' => precision += 1,
                'P' => event.highest_precision = true,
                'S' => event.sample_read = true,
                'D' if leads => flags |= Flags::PINNED,
                'e' if leads => flags |= Flags::EXCLUSIVE,
                'D' | 'e' if is_own => {
                    return refuse("applies to a whole group", "put it after the group's `}`");
                }
                'D' | 'e' => {}
                'W' if purpose == Purpose::Counting => event.weak = true,
                'W' => return refuse("works only in `prec stat`", "split the group instead"),
                _ => {
                    return refuse(
                        "is not an event modifier",
                        "use u, k, h, p, P, S, D, G, H, I, e or W",
                    );
                }
            }
        }
    }
    event.attr.flags = flags;
    event.side_chosen = side_chosen;
    event.attr.set_precise_ip(precision);
    Ok(())
}
