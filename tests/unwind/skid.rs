//! Precise events, whose address is older than their stack, from the steps of a real program.

use std::ops::Range;

use crate::made_up::MadeUp;
use crate::support::{Scratch, compile};
use crate::{is_whole, stacks};

/// All but the flags and the segments.
const REGISTERS: u64 = 0xff_01ff;
const BP: usize = 6;
const SP: usize = 7;
const IP: usize = 8;
const DOUBT: &str = "can have wrong callers";

struct Step {
    registers: Vec<u64>,
    copy: Vec<u64>,
    /// The address, and the return addresses as far as `main`, from watching calls and returns.
    truth: Vec<u64>,
}

struct Run {
    scratch: Scratch,
    steps: Vec<Step>,
    mappings: Vec<(Range<u64>, u64, String)>,
}

impl Run {
    fn new(frames: &str) -> Self {
        let scratch = Scratch::new();
        let program =
            compile("stepper.c", &["-O2", frames, "-fno-optimize-sibling-calls", "-Wl,-z,lazy"]);
        let maps = scratch.sh(&format!("{program:?} maps >steps && grep ' r-xp .* /' maps"));
        let mapping = |line: &str| {
            let fields: Vec<_> = line.splitn(7, [' ', '-']).collect();
            let number = |index: usize| u64::from_str_radix(fields[index], 16).unwrap();
            (number(0)..number(1), number(4), line[line.find('/').unwrap()..].to_owned())
        };
        let bytes = std::fs::read(scratch.path("steps")).unwrap();
        let mut words = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word));
        let mut steps = Vec::<Step>::new();
        while words.len() > 0 {
            let registers: Vec<_> = words.by_ref().take(17).collect();
            let size = words.next().unwrap() as usize;
            let copy: Vec<_> = words.by_ref().take(size).collect();
            let mut truth = steps.last().map_or(vec![0], |last| last.truth.clone());
            let (before, ip) = (std::mem::replace(&mut truth[0], registers[IP]), registers[IP]);
            let has_pushed = steps.last().is_some_and(|last| last.copy.len() + 1 == size);
            if has_pushed && (before + 2..before + 8).contains(&copy[0]) && ip != copy[0] {
                truth.insert(1, copy[0]);
            } else if truth.get(1) == Some(&ip) {
                truth.remove(1);
            }
            steps.push(Step { registers, copy, truth });
        }
        // The last step is the return to `main`.
        assert!(steps.len() > 300 && steps.last().unwrap().truth.len() == 2);
        Self { scratch, steps, mappings: maps.lines().map(mapping).collect() }
    }

    /// Saves a recording with a sample for each pair of steps that are `skid` apart.
    fn record(&self, mut recording: MadeUp, skid: usize, sample: impl Fn(&mut MadeUp, &[Step])) {
        recording.attr.set_precise_ip(if skid > 0 { 2 } else { 0 });
        for (range, offset, path) in &self.mappings {
            recording.map(range.clone(), *offset, path);
        }
        self.steps.windows(skid + 1).for_each(|steps| sample(&mut recording, steps));
        recording.save(&self.scratch);
    }

    /// Older processors note only the address, and newer ones all registers.
    fn record_copies(&self, skid: usize, all_registers: bool) {
        self.record(MadeUp::new("x86_64", REGISTERS).with_copies(), skid, |recording, steps| {
            let (event, interrupt) = (&steps[0], &steps[skid]);
            let mut registers = if all_registers { event } else { interrupt }.registers.clone();
            registers[IP] = event.registers[IP];
            // What has been popped by then is taken to be as it was.
            let popped = (interrupt.registers[SP].saturating_sub(registers[SP]) / 8) as usize;
            let pushed = (registers[SP].saturating_sub(interrupt.registers[SP]) / 8) as usize;
            let copy = [&event.copy[..popped], &interrupt.copy[pushed..]].concat();
            recording.sample(registers[IP], &[], &registers, &copy);
        });
    }

    fn true_stacks(&self) -> Vec<String> {
        self.record(MadeUp::new("x86_64", 0), 0, |recording, steps| {
            recording.sample(steps[0].truth[0], &steps[0].truth, &[], &[]);
        });
        stacks(&self.scratch, "prec script")
    }
}

impl Step {
    /// What the kernel would find by frame pointers, if that is right.
    fn chain(&self) -> Option<Vec<u64>> {
        let word =
            |address: u64| self.copy.get((address.checked_sub(self.registers[SP])? / 8) as usize);
        let records = std::iter::successors(Some(&self.registers[BP]), |record| word(**record));
        let callers = records.map_while(|record| word(record.checked_add(8)?).copied());
        let chain: Vec<_> =
            [self.registers[IP]].into_iter().chain(callers).take(self.truth.len()).collect();
        (chain == self.truth).then_some(chain)
    }
}

fn from_main(stack: &str) -> Option<&str> {
    stack.find(";main").map(|at| &stack[at + 1..])
}

#[test]
fn with_no_skid_the_stack_at_every_instruction_is_whole_and_right() {
    for frames in ["-fomit-frame-pointer", "-fno-omit-frame-pointer"] {
        let run = Run::new(frames);
        let truth = run.true_stacks();
        run.record_copies(0, true);
        let unwound = stacks(&run.scratch, "prec script");
        assert_eq!(unwound.len(), truth.len());
        for (unwound, truth) in unwound.iter().zip(&truth) {
            assert!(unwound.starts_with("_start;"), "{unwound}");
            assert_eq!(from_main(unwound), Some(&**truth));
        }
        assert_eq!(run.scratch.run("prec report").success().stderr, "");
    }
}

#[test]
fn a_later_chain_of_frame_pointers_neither_loses_nor_invents_a_caller() {
    let run = Run::new("-fno-omit-frame-pointer");
    for skid in [1, 4, 9, 20] {
        // After a second call or return, nothing in the sample tells what lay between.
        let turns = |steps: &[Step]| {
            steps.windows(2).filter(|it| it[0].truth.len() != it[1].truth.len()).count()
        };
        let folded = |chain: fn(&[Step]) -> Vec<u64>| {
            run.record(MadeUp::new("x86_64", 0), skid, |recording, steps| {
                let is_own = |step: &Step| run.mappings[0].0.contains(&step.truth[0]);
                if turns(steps) == 1 && steps[skid].chain().is_some() && steps.iter().all(is_own) {
                    recording.sample(steps[0].truth[0], &chain(steps), &[], &[]);
                }
            });
            run.scratch.sh("prec export --format folded -o -")
        };
        let truth = folded(|steps| steps[0].truth.clone());
        assert!(truth.contains("main;outer;varying;saves_registers;leaf "), "{truth}");
        assert_eq!(folded(|steps| steps.last().unwrap().chain().unwrap()), truth, "skid {skid}");
    }
}

#[test]
fn copies_of_precise_events_are_said_to_be_in_doubt_and_counted() {
    let run = Run::new("-fomit-frame-pointer");
    let truth = run.true_stacks();
    for all_registers in [false, true] {
        run.record_copies(20, all_registers);
        let unwound = stacks(&run.scratch, "prec script");
        let marked = unwound.iter().filter(|it| it.starts_with("[skid]")).count();
        let is_wrong =
            |(ours, truth): &(&String, &String)| is_whole(ours) && from_main(ours) != Some(truth);
        let wrong = unwound.iter().zip(&truth).filter(is_wrong).count();
        println!("of {} stacks, {marked} are marked and {wrong} are wrong", unwound.len());
        // With all registers, harm takes a later call from another function, which is rare here.
        assert_eq!([marked > 0, wrong > 0], [!all_registers; 2]);
        assert_eq!(marked, unwound.iter().filter(|it| !is_whole(it)).count());
        let doubt = format!("all {} stacks", unwound.len());
        let converted = "convert --unwind -o small && prec report -i small";
        for reader in ["script", "report", "export -o p.svg", converted] {
            let ended =
                run.scratch.run(&format!("prec {reader}")).success().says(DOUBT).says(&doubt);
            assert_eq!(ended.stderr.matches(DOUBT).count(), reader.split("&&").count());
            assert_eq!(ended.stderr.contains(&format!("{marked} end in [skid]")), marked > 0);
        }
    }
}
