use proptest::prelude::*;

use super::damage::runner;
use crate::symbols::demangle::demangle;

/// As Clang 19 mangles them. The last only looks constrained.
const CONSTRAINED: [(&str, &str); 12] = [
    ("_ZN3geo5scaleITkSt8integraliEEvT_", "geo::scale<int>"),
    ("_Z1gITk1GN3geo1PES1_EvT_T0_", "g<geo::P, geo::P>"),
    ("_ZN3BoxIiE3putITkSt7same_asIT_EiEEvS3_", "Box<int>::put<int>"),
    ("_ZN3geo1S1mITkNS_2in3AnyENS_1PETkNS2_3AnyES3_EEvT_T0_", "geo::S::m<geo::P, geo::P>"),
    ("_ZN3geo1bITkNS_2in3TwoINS_1PELi3EEEdS3_EEvT_T0_", "geo::b<double, geo::P>"),
    ("_ZN3geo1cITpTkSt14convertible_toIlEJicEEEvDpT_", "geo::c<int, char>"),
    (
        "_ZZN3geo1aITkNS_2in3AnyENS_1PEEEvT_ENKUlS2_E_clES2_",
        "geo::a<geo::P>(geo::P)::{lambda(geo::P)#1}::operator()",
    ),
    ("_ZZ3runvENKUlTyT_E_clIiEEDaS_", "run()::{lambda(auto:1)#1}::operator()<int>"),
    ("_ZN4Sort3cmpIiEEbT_QrqXltfp_fp_RNS_4TestEE", "Sort::cmp<int>"),
    ("_ZNK4ViewIcEclIiQ6viableIT_TL0__EEEDaOT_", "View<char>::operator()<int>"),
    ("_ZN5QList6appendIiQ6viableIT_TL0__EEEvv", "QList::append<int>"),
    ("_ZN5Tk3AB3runEv", "Tk3AB::run"),
];

#[test]
fn constraints_are_left_out_and_what_follows_them_keeps_its_meaning() {
    for (raw, expected) in CONSTRAINED {
        assert_eq!(demangle(raw.as_bytes()), expected);
    }
}

#[test]
fn any_name_gives_a_text_of_bounded_length() {
    let parts = "Tk Tp Ty Tn Ul N E I J L i St S_ S0_ T_ 3foo 99999999999999999999 0 é 2é ( ) >";
    let part = prop::sample::select(parts.split(' ').collect::<Vec<_>>());
    let edits = prop::collection::vec((0..60_usize, part), 0..6);
    let check = |((raw, _), edits): ((&str, &str), Vec<(usize, &str)>)| {
        let mut name = raw.as_bytes().to_vec();
        for (at, part) in edits {
            let at = at.clamp(2, name.len());
            name.splice(at..at, part.bytes());
        }
        prop_assert!((1..1 << 17).contains(&demangle(&name).len()));
        Ok(())
    };
    runner().run(&(prop::sample::select(&CONSTRAINED[..]), edits), check).unwrap();
}
