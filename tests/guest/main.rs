//! What must not be tried on the machine that runs the tests, or needs another kernel or processor.
//!
//! Each machine boots once and runs all its cases. `scripts/guest-test` fetches what they need.

#[path = "../support/mod.rs"]
mod support;

mod boot;
mod case;
mod hotplug;
mod kernels;
mod pmu;
mod probes;
mod stacks;
mod storage;
mod system;
mod users;
mod wall;

/// Makes a module with a test for each case.
macro_rules! guest {
    ($name:ident, $machine:expr, $($topic:ident::{$($case:ident),+ $(,)?}),+ $(,)?) => {
        mod $name {
            use std::path::PathBuf;
            use std::sync::LazyLock;

            use crate::boot::Machine;

            static MACHINE: Machine = $machine;
            static RESULTS: LazyLock<PathBuf> = LazyLock::new(|| {
                let filter = std::env::var("PREC_GUEST_FILTER").unwrap_or_default();
                let mut cases = vec![$($((
                    concat!(stringify!($topic), "::", stringify!($case)),
                    crate::$topic::$case(),
                )),+),+];
                cases.retain(|(case, _)| format!("{}::{case}", stringify!($name)).contains(&filter));
                MACHINE.run(&cases)
            });

            $(mod $topic {$(
                #[test]
                fn $case() {
                    let name = concat!(stringify!($topic), "::", stringify!($case));
                    let outcome = crate::case::Outcome::new(&super::MACHINE, super::RESULTS.join(name));
                    (crate::$topic::$case().check)(&outcome);
                }
            )+})+
        }
    };
}

/// The same, with the cases for every current kernel, and more of each topic.
macro_rules! full_guest {
    ($name:ident, $machine:expr, hotplug::{$($hotplug:tt)*} $($more:tt)*) => {
        guest!(
            $name,
            $machine,
            hotplug::{
                a_cpu_is_recorded_again_and_its_gap_reported,
                a_process_follows_onto_a_new_cpu_with_no_gap,
                $($hotplug)*
            },
            stacks::{the_whole_system_unwinds_when_read_and_while_recording},
            storage::{a_closed_pipe, a_file_size_limit, a_full_disk, a_write_error},
            system::{
                a_replaced_or_deleted_binary_is_the_one_that_ran_or_unknown,
                every_online_cpu_and_node_is_recorded,
                kernel_frames_have_names,
            },
            users::{
                a_seccomp_filter_is_named,
                a_user_records_with_no_flags,
                cap_perfmon_is_enough_for_the_whole_system,
                each_paranoid_level_is_named_with_its_remedy,
                hidden_kernel_addresses_are_explained,
                rings_shrink_to_the_locked_memory_limit,
                root_follows_no_planted_link,
            }
            $($more)*
        );
    };
}

guest!(
    linux_5_10,
    Machine { kernel: "linux-5.10-amd64", cpus: 4, offline: "", numa_nodes: 1 },
    hotplug::{only_chosen_cpus_are_followed},
    kernels::{
        build_ids_come_from_the_kernel_or_the_file,
        losses_come_from_the_events_or_the_rings,
        newer_features_give_way_or_are_named,
    },
    probes::{hits_in_the_kernel_and_in_a_program_are_exact},
    users::{cap_perfmon_is_enough_for_the_whole_system},
);

full_guest!(
    linux_6_1,
    Machine { kernel: "linux-6.1-amd64", cpus: 4, offline: "", numa_nodes: 1 },
    hotplug::{a_flapping_cpu_is_never_recorded_twice, rings_for_a_new_cpu_fit_the_locked_memory_limit},
    wall::{each_wait_has_one_waker},
);

full_guest!(
    linux_6_12,
    Machine { kernel: "linux-6.12-amd64", cpus: 20, offline: "5,9,10", numa_nodes: 2 },
    hotplug::{a_program_that_starts_in_a_gap_has_names},
    kernels::{build_ids_come_from_the_kernel_or_the_file, newer_features_give_way_or_are_named},
    probes::{hits_in_the_kernel_and_in_a_program_are_exact},
);

guest!(
    arm64,
    Machine { kernel: "linux-6.1-arm64", cpus: 2, offline: "", numa_nodes: 1 },
    pmu::{a_cpu_that_comes_online_is_sampled_within_a_second, cycles_are_the_default_and_are_counted},
    stacks::{every_kind_of_frame_unwinds_when_read, every_kind_of_frame_unwinds_while_recording},
);
