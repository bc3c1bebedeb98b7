//! Shell patterns over names, in any letter case: `*`, `?`, `[a-c]` and `[!a-c]`.

pub(crate) fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.to_ascii_lowercase(), name.to_ascii_lowercase());
    let (mut pattern, mut name) = (pattern.as_bytes(), name.as_bytes());
    // Only the last star ever has to take more, so the time is at worst quadratic.
    let mut retry = None;
    while let [byte, name_rest @ ..] = name {
        if let [b'*', rest @ ..] = pattern {
            pattern = rest;
            retry = Some((rest, name_rest));
        } else if let Some(rest) = accept(pattern, *byte) {
            (pattern, name) = (rest, name_rest);
        } else if let Some((after_star, resume)) = retry {
            (pattern, name) = (after_star, resume);
            retry = resume.get(1..).map(|later| (after_star, later));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// The rest of `pattern`, if its first element accepts `byte`.
fn accept(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (&first, rest) = pattern.split_first()?;
    if first != b'[' {
        return (first == b'?' || first == byte).then_some(rest);
    }
    let end = rest.iter().position(|&byte| byte == b']')?;
    let negated = rest[0] == b'!';
    let class = &rest[usize::from(negated)..end];
    let in_range = |range: &[u8]| range[1] == b'-' && (range[0]..=range[2]).contains(&byte);
    let found = class.contains(&byte) || class.windows(3).any(in_range);
    (found != negated).then_some(&rest[end + 1..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::matches;

    #[test]
    fn patterns_match_whole_names() {
        for pattern in ["*", "SCHED_*", "*_w*ing", "s?hed_[v-x]aking*", "[!a-c]*g", "*ing"] {
            assert!(matches(pattern, "sched_waking"), "{pattern}");
        }
        for pattern in ["", "sched", "*wake*", "[!s]*", "sched_waking?", "[s", "[]*", "*in"] {
            assert!(!matches(pattern, "sched_waking"), "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn stars_take_what_trying_every_split_would(pattern in "[ab*?]{0,6}", name in "[ab]{0,7}") {
            fn model(pattern: &[u8], name: &[u8]) -> bool {
                match (pattern, name) {
                    ([b'*', rest @ ..], _) => (0..=name.len()).any(|at| model(rest, &name[at..])),
                    ([a, rest @ ..], [b, name @ ..]) => (a == b || *a == b'?') && model(rest, name),
                    _ => pattern.is_empty() && name.is_empty(),
                }
            }
            prop_assert_eq!(matches(&pattern, &name), model(pattern.as_bytes(), name.as_bytes()));
        }

        #[test]
        fn a_class_takes_exactly_one_byte(class in "[-!a-c\\[]{0,4}", name in "[-a-c]{0,2}") {
            let is_match = matches(&format!("[{class}]"), &name);
            prop_assert!(!is_match || name.len() == 1);
        }
    }
}
