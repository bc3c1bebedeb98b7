# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_prec_global_optspecs
    string join \n q/quiet v/verbose fail-on-loss dry-run a/all-cpus C/cpu= p/pid= t/tid= u/uid= i/no-inherit inherit with-children per-thread G/cgroup= e/event= pfm-events= filter= exclude-perf group n/no-samples F/freq= c/count= strict-freq g call-graph= stacks kernel-callchains user-callchains off-cpu wall all-user all-kernel o/output= export= M/multi timestamp-filename z/compression-level= max-size= max-backlog= switch-output= switch-output-event= switch-max-files= overwrite m/mmap-pages= threads= affinity= r/realtime= no-buffering mmap-flush= duration= D/delay= control= b/branch-any j/branch-filter= I/intr-regs= user-regs= d/data sample-mem-info data-page-size code-page-size transaction running-time phys-data W/weight T/timestamp P/period no-period R/raw-samples sample-cpu all-cgroups k/clockid= s/stat namespaces switch-events latency data-mmap no-data-mmap synth= tail-synthesize no-bpf-event aio= B/no-buildid N/no-buildid-cache buildid-mmap buildid-all num-thread-synthesize= off-cpu-thresh= proc-map-timeout= sample-identifier timestamp-boundary h/help V/version
end

function __fish_prec_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_prec_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_prec_using_subcommand
    set -l cmd (__fish_prec_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c prec -n "__fish_prec_needs_command" -s C -l cpu -d 'Only these CPUs, such as 0,2-3; alone, it implies -a' -r
complete -c prec -n "__fish_prec_needs_command" -s p -l pid -d 'Every thread of these processes, and those they start later' -r
complete -c prec -n "__fish_prec_needs_command" -s t -l tid -d 'Exactly these threads' -r
complete -c prec -n "__fish_prec_needs_command" -s u -l uid -d 'Every process of this user, by name or number' -r
complete -c prec -n "__fish_prec_needs_command" -s G -l cgroup -d 'With -a, only these cgroups: one for all events, or one for each in turn' -r
complete -c prec -n "__fish_prec_needs_command" -s e -l event -d 'The events, such as cycles:u,page-faults or uprobe:libc:malloc; see `prec list`' -r
complete -c prec -n "__fish_prec_needs_command" -l pfm-events -d 'Events in libpfm4\'s own syntax, such as INST_RETIRED:ANY_P:u:c=1' -r
complete -c prec -n "__fish_prec_needs_command" -l filter -d 'A condition on the fields of the tracepoints of the -e before it' -r
complete -c prec -n "__fish_prec_needs_command" -s F -l freq -d 'Samples for each second of run time, or `max` [default: 4000]' -r
complete -c prec -n "__fish_prec_needs_command" -s c -l count -d 'One sample for every so many events' -r
complete -c prec -n "__fish_prec_needs_command" -l call-graph -d 'Record call graphs: `fp[,DEPTH]`, `unwind[,STACK_BYTES]`, `dwarf[,STACK_BYTES]` or `lbr`' -r
complete -c prec -n "__fish_prec_needs_command" -s o -l output -d 'Where to write: a file, a directory if it ends in /, or - for a pipe' -r -F
complete -c prec -n "__fish_prec_needs_command" -l export -d 'Afterwards, export the recording to this file, as prec export does; it may be repeated' -r -F
complete -c prec -n "__fish_prec_needs_command" -s z -l compression-level -d 'Compress samples with zstd, at a level from 1 to 22 [default: 1; 5 with --call-graph unwind]' -r
complete -c prec -n "__fish_prec_needs_command" -l max-size -d 'Stop when the recording reaches this size (500M)' -r
complete -c prec -n "__fish_prec_needs_command" -l max-backlog -d 'The most memory for samples that wait while the file stalls [default: 128M]' -r
complete -c prec -n "__fish_prec_needs_command" -l switch-output -d 'Start a new piece on SIGUSR2, and also at a size (1G) or after a time (30s)' -r
complete -c prec -n "__fish_prec_needs_command" -l switch-output-event -d 'Start a new piece whenever one of these events happens; they are not recorded' -r
complete -c prec -n "__fish_prec_needs_command" -l switch-max-files -d 'Keep only the newest N pieces' -r
complete -c prec -n "__fish_prec_needs_command" -s m -l mmap-pages -d 'The size of each sample ring, in pages or with a unit (4M) [default: by data rate]' -r
complete -c prec -n "__fish_prec_needs_command" -l threads -d '-M, with a thread for each cpu, core, package or numa node, or as in 0-3/0:4-7/4' -r
complete -c prec -n "__fish_prec_needs_command" -l affinity -d 'Keep each ring\'s thread on the ring\'s `cpu`, or on its NUMA `node`' -r
complete -c prec -n "__fish_prec_needs_command" -s r -l realtime -d 'Run prec\'s threads with this SCHED_FIFO priority' -r
complete -c prec -n "__fish_prec_needs_command" -l mmap-flush -d 'Write a ring\'s records only once there are this many bytes (64K)' -r
complete -c prec -n "__fish_prec_needs_command" -l duration -d 'Stop after this long, ending the command if there is one' -r
complete -c prec -n "__fish_prec_needs_command" -s D -l delay -d 'Start sampling after MS milliseconds, during ranges (10-20,30-40), or on --control (-1)' -r
complete -c prec -n "__fish_prec_needs_command" -l control -d 'Take commands from `fifo:CONTROL[,ACK]` or `fd:CONTROL[,ACK]`' -r
complete -c prec -n "__fish_prec_needs_command" -s j -l branch-filter -d 'The most recent branches of these kinds, such as any_call,u' -r
complete -c prec -n "__fish_prec_needs_command" -s I -l intr-regs -d 'The registers at the interrupt: all, or a list (-I? names them)' -r
complete -c prec -n "__fish_prec_needs_command" -l user-regs -d 'The registers of the user code: all, or a list' -r
complete -c prec -n "__fish_prec_needs_command" -s k -l clockid -d 'The clock of its time: monotonic, monotonic_raw, realtime, boottime or tai' -r
complete -c prec -n "__fish_prec_needs_command" -l synth -d 'What to describe of what is there already: task, mmap, cgroup, all or no [default: all]' -r
complete -c prec -n "__fish_prec_needs_command" -l aio -d 'Each ring has its own writing thread already' -r
complete -c prec -n "__fish_prec_needs_command" -l num-thread-synthesize -d '/proc is read by as many threads as it is worth' -r
complete -c prec -n "__fish_prec_needs_command" -l off-cpu-thresh -d 'Every block has a sample of its own, however short it is' -r
complete -c prec -n "__fish_prec_needs_command" -l proc-map-timeout -d 'Mappings are always read whole' -r
complete -c prec -n "__fish_prec_needs_command" -s q -l quiet -d 'Print nothing but errors and losses'
complete -c prec -n "__fish_prec_needs_command" -s v -l verbose -d 'Print each event\'s attribute, and the sizes of the rings'
complete -c prec -n "__fish_prec_needs_command" -l fail-on-loss -d 'Exit with status 1 if a ring had no room for a sample, a mapping or a name'
complete -c prec -n "__fish_prec_needs_command" -l dry-run -d 'Check the command line, and exit'
complete -c prec -n "__fish_prec_needs_command" -s a -l all-cpus -d 'Everything that runs, on every online CPU'
complete -c prec -n "__fish_prec_needs_command" -s i -l no-inherit -d 'Do not follow new threads and child processes'
complete -c prec -n "__fish_prec_needs_command" -l inherit -d 'Follow new threads and child processes, also with -t'
complete -c prec -n "__fish_prec_needs_command" -l with-children -d 'With -p, also the descendants that are running already'
complete -c prec -n "__fish_prec_needs_command" -l per-thread -d 'A ring for each thread, not each CPU; new threads are not followed'
complete -c prec -n "__fish_prec_needs_command" -l exclude-perf -d 'Leave prec\'s own threads out of the tracepoints of the -e before it'
complete -c prec -n "__fish_prec_needs_command" -l group -d 'Put all events into one group'
complete -c prec -n "__fish_prec_needs_command" -s n -l no-samples -d 'Take no samples: only count (-s), and record mappings and names'
complete -c prec -n "__fish_prec_needs_command" -l strict-freq -d 'Refuse a frequency above the kernel\'s limit, instead of lowering it'
complete -c prec -n "__fish_prec_needs_command" -s g -d 'Record call graphs: by frame pointers, unless --call-graph says otherwise'
complete -c prec -n "__fish_prec_needs_command" -l stacks -d 'Record the best stacks that prec can get: unwound, and with the frames of language runtimes'
complete -c prec -n "__fish_prec_needs_command" -l kernel-callchains -d 'Leave user code out of call graphs'
complete -c prec -n "__fish_prec_needs_command" -l user-callchains -d 'Leave the kernel out of call graphs'
complete -c prec -n "__fish_prec_needs_command" -l off-cpu -d 'Also record where threads block, and for how long; implies -g'
complete -c prec -n "__fish_prec_needs_command" -l wall -d 'Account for every moment of each thread: running, waiting for a CPU, or blocked and by whom; implies -z, and without -g `--call-graph unwind`'
complete -c prec -n "__fish_prec_needs_command" -l all-user -d 'Sample user code only'
complete -c prec -n "__fish_prec_needs_command" -l all-kernel -d 'Sample the kernel only'
complete -c prec -n "__fish_prec_needs_command" -s M -l multi -d 'Write a directory, with a file for each ring'
complete -c prec -n "__fish_prec_needs_command" -l timestamp-filename -d 'Add the time of the end to the recording\'s name'
complete -c prec -n "__fish_prec_needs_command" -l overwrite -d 'Keep only the newest samples, in the rings; write them on SIGUSR2 and at the end'
complete -c prec -n "__fish_prec_needs_command" -l no-buffering -d 'Write each record as soon as it is in its ring'
complete -c prec -n "__fish_prec_needs_command" -s b -l branch-any -d 'The most recent taken branches; the same as -j any'
complete -c prec -n "__fish_prec_needs_command" -s d -l data -d 'The data address, and where the data came from'
complete -c prec -n "__fish_prec_needs_command" -l sample-mem-info -d 'Where the data came from, without its address'
complete -c prec -n "__fish_prec_needs_command" -l data-page-size -d 'The size of the data address\'s page'
complete -c prec -n "__fish_prec_needs_command" -l code-page-size -d 'The size of the code\'s page'
complete -c prec -n "__fish_prec_needs_command" -l transaction -d 'The flags of a hardware transaction'
complete -c prec -n "__fish_prec_needs_command" -l running-time -d 'With counts (:S), how long their events were enabled and running'
complete -c prec -n "__fish_prec_needs_command" -l phys-data -d 'The physical data address'
complete -c prec -n "__fish_prec_needs_command" -s W -l weight -d 'The cost of the event, such as a load\'s latency'
complete -c prec -n "__fish_prec_needs_command" -s T -l timestamp -d 'The time; prec always records it'
complete -c prec -n "__fish_prec_needs_command" -s P -l period -d 'The period, also when it is fixed'
complete -c prec -n "__fish_prec_needs_command" -l no-period -d 'No period, also when it varies'
complete -c prec -n "__fish_prec_needs_command" -s R -l raw-samples -d 'The event\'s raw data'
complete -c prec -n "__fish_prec_needs_command" -l sample-cpu -d 'The CPU'
complete -c prec -n "__fish_prec_needs_command" -l all-cgroups -d 'The cgroup, with the paths of all cgroups'
complete -c prec -n "__fish_prec_needs_command" -s s -l stat -d 'Also record each thread\'s counts when it exits'
complete -c prec -n "__fish_prec_needs_command" -l namespaces -d 'Also record each thread\'s namespaces'
complete -c prec -n "__fish_prec_needs_command" -l switch-events -d 'Also record context switches'
complete -c prec -n "__fish_prec_needs_command" -l latency -d 'Record how many threads run at each time, for prec report --latency'
complete -c prec -n "__fish_prec_needs_command" -l data-mmap -d 'Also record mappings that hold no code [default: with data addresses]'
complete -c prec -n "__fish_prec_needs_command" -l no-data-mmap -d 'Record no such mappings, even with -d'
complete -c prec -n "__fish_prec_needs_command" -l tail-synthesize -d 'Describe it when the recording or a piece ends, and not at the start'
complete -c prec -n "__fish_prec_needs_command" -l no-bpf-event -d 'Do not name the BPF programs that are loaded already'
complete -c prec -n "__fish_prec_needs_command" -s B -l no-buildid -d 'There is no pass at the end'
complete -c prec -n "__fish_prec_needs_command" -s N -l no-buildid-cache -d 'No binaries are copied'
complete -c prec -n "__fish_prec_needs_command" -l buildid-mmap -d 'Mappings always carry build ids'
complete -c prec -n "__fish_prec_needs_command" -l buildid-all -d 'Every mapped binary has its build id, with or without samples'
complete -c prec -n "__fish_prec_needs_command" -l sample-identifier -d 'Samples always carry their event\'s id'
complete -c prec -n "__fish_prec_needs_command" -l timestamp-boundary -d 'The first and last sample times are always stored'
complete -c prec -n "__fish_prec_needs_command" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_needs_command" -s V -l version -d 'Print version'
complete -c prec -n "__fish_prec_needs_command" -a "record" -d 'Record samples; the same as prec with no subcommand'
complete -c prec -n "__fish_prec_needs_command" -a "report" -d 'Show where the samples fell: by function, binary, thread or line, with call graphs'
complete -c prec -n "__fish_prec_needs_command" -a "annotate" -d 'Show the source lines and instructions of functions, each with its share'
complete -c prec -n "__fish_prec_needs_command" -a "diff" -d 'Show the functions whose share changed between two recordings'
complete -c prec -n "__fish_prec_needs_command" -a "script" -d 'Print each sample as text, in time order, as perf script does'
complete -c prec -n "__fish_prec_needs_command" -a "sched" -d 'Record the scheduler, and show how long threads waited for a CPU, as perf sched does'
complete -c prec -n "__fish_prec_needs_command" -a "top" -d 'Show the hottest functions, live'
complete -c prec -n "__fish_prec_needs_command" -a "export" -d 'Write a profile for other tools: Firefox Profiler, pprof, a flame graph, or Parquet'
complete -c prec -n "__fish_prec_needs_command" -a "archive" -d 'Copy a recording with its binaries and symbols, to be read on any machine'
complete -c prec -n "__fish_prec_needs_command" -a "bolt" -d 'Write BOLT or AutoFDO profiles for many binaries in one pass'
complete -c prec -n "__fish_prec_needs_command" -a "optimize" -d 'Optimise a binary with llvm-bolt, from a recording, the service\'s store or a training run'
complete -c prec -n "__fish_prec_needs_command" -a "service" -d 'Keep collecting BOLT profiles of everything that runs'
complete -c prec -n "__fish_prec_needs_command" -a "info" -d 'Say what a recording holds, and what it lost'
complete -c prec -n "__fish_prec_needs_command" -a "convert" -d 'Write a recording again: as a file or a directory, compressed or not, whole or filtered'
complete -c prec -n "__fish_prec_needs_command" -a "buildid-list" -d 'List the build ids of the files that a recording has samples in'
complete -c prec -n "__fish_prec_needs_command" -a "evlist" -d 'List the events of a recording'
complete -c prec -n "__fish_prec_needs_command" -a "stat" -d 'Count events, without taking samples'
complete -c prec -n "__fish_prec_needs_command" -a "list" -d 'Show the events that this machine can count'
complete -c prec -n "__fish_prec_needs_command" -a "doctor" -d 'Say what this user can record here, and how to lift each limit'
complete -c prec -n "__fish_prec_needs_command" -a "version" -d 'Show the version, and what was built in'
complete -c prec -n "__fish_prec_needs_command" -a "generate-manual" -d 'Write the man pages and shell completions'
complete -c prec -n "__fish_prec_needs_command" -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c prec -n "__fish_prec_using_subcommand record" -s C -l cpu -d 'Only these CPUs, such as 0,2-3; alone, it implies -a' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s p -l pid -d 'Every thread of these processes, and those they start later' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s t -l tid -d 'Exactly these threads' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s u -l uid -d 'Every process of this user, by name or number' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s G -l cgroup -d 'With -a, only these cgroups: one for all events, or one for each in turn' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s e -l event -d 'The events, such as cycles:u,page-faults or uprobe:libc:malloc; see `prec list`' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l pfm-events -d 'Events in libpfm4\'s own syntax, such as INST_RETIRED:ANY_P:u:c=1' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l filter -d 'A condition on the fields of the tracepoints of the -e before it' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s F -l freq -d 'Samples for each second of run time, or `max` [default: 4000]' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s c -l count -d 'One sample for every so many events' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l call-graph -d 'Record call graphs: `fp[,DEPTH]`, `unwind[,STACK_BYTES]`, `dwarf[,STACK_BYTES]` or `lbr`' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s o -l output -d 'Where to write: a file, a directory if it ends in /, or - for a pipe' -r -F
complete -c prec -n "__fish_prec_using_subcommand record" -l export -d 'Afterwards, export the recording to this file, as prec export does; it may be repeated' -r -F
complete -c prec -n "__fish_prec_using_subcommand record" -s z -l compression-level -d 'Compress samples with zstd, at a level from 1 to 22 [default: 1; 5 with --call-graph unwind]' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l max-size -d 'Stop when the recording reaches this size (500M)' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l max-backlog -d 'The most memory for samples that wait while the file stalls [default: 128M]' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l switch-output -d 'Start a new piece on SIGUSR2, and also at a size (1G) or after a time (30s)' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l switch-output-event -d 'Start a new piece whenever one of these events happens; they are not recorded' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l switch-max-files -d 'Keep only the newest N pieces' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s m -l mmap-pages -d 'The size of each sample ring, in pages or with a unit (4M) [default: by data rate]' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l threads -d '-M, with a thread for each cpu, core, package or numa node, or as in 0-3/0:4-7/4' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l affinity -d 'Keep each ring\'s thread on the ring\'s `cpu`, or on its NUMA `node`' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s r -l realtime -d 'Run prec\'s threads with this SCHED_FIFO priority' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l mmap-flush -d 'Write a ring\'s records only once there are this many bytes (64K)' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l duration -d 'Stop after this long, ending the command if there is one' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s D -l delay -d 'Start sampling after MS milliseconds, during ranges (10-20,30-40), or on --control (-1)' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l control -d 'Take commands from `fifo:CONTROL[,ACK]` or `fd:CONTROL[,ACK]`' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s j -l branch-filter -d 'The most recent branches of these kinds, such as any_call,u' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s I -l intr-regs -d 'The registers at the interrupt: all, or a list (-I? names them)' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l user-regs -d 'The registers of the user code: all, or a list' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s k -l clockid -d 'The clock of its time: monotonic, monotonic_raw, realtime, boottime or tai' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l synth -d 'What to describe of what is there already: task, mmap, cgroup, all or no [default: all]' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l aio -d 'Each ring has its own writing thread already' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l num-thread-synthesize -d '/proc is read by as many threads as it is worth' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l off-cpu-thresh -d 'Every block has a sample of its own, however short it is' -r
complete -c prec -n "__fish_prec_using_subcommand record" -l proc-map-timeout -d 'Mappings are always read whole' -r
complete -c prec -n "__fish_prec_using_subcommand record" -s q -l quiet -d 'Print nothing but errors and losses'
complete -c prec -n "__fish_prec_using_subcommand record" -s v -l verbose -d 'Print each event\'s attribute, and the sizes of the rings'
complete -c prec -n "__fish_prec_using_subcommand record" -l fail-on-loss -d 'Exit with status 1 if a ring had no room for a sample, a mapping or a name'
complete -c prec -n "__fish_prec_using_subcommand record" -l dry-run -d 'Check the command line, and exit'
complete -c prec -n "__fish_prec_using_subcommand record" -s a -l all-cpus -d 'Everything that runs, on every online CPU'
complete -c prec -n "__fish_prec_using_subcommand record" -s i -l no-inherit -d 'Do not follow new threads and child processes'
complete -c prec -n "__fish_prec_using_subcommand record" -l inherit -d 'Follow new threads and child processes, also with -t'
complete -c prec -n "__fish_prec_using_subcommand record" -l with-children -d 'With -p, also the descendants that are running already'
complete -c prec -n "__fish_prec_using_subcommand record" -l per-thread -d 'A ring for each thread, not each CPU; new threads are not followed'
complete -c prec -n "__fish_prec_using_subcommand record" -l exclude-perf -d 'Leave prec\'s own threads out of the tracepoints of the -e before it'
complete -c prec -n "__fish_prec_using_subcommand record" -l group -d 'Put all events into one group'
complete -c prec -n "__fish_prec_using_subcommand record" -s n -l no-samples -d 'Take no samples: only count (-s), and record mappings and names'
complete -c prec -n "__fish_prec_using_subcommand record" -l strict-freq -d 'Refuse a frequency above the kernel\'s limit, instead of lowering it'
complete -c prec -n "__fish_prec_using_subcommand record" -s g -d 'Record call graphs: by frame pointers, unless --call-graph says otherwise'
complete -c prec -n "__fish_prec_using_subcommand record" -l stacks -d 'Record the best stacks that prec can get: unwound, and with the frames of language runtimes'
complete -c prec -n "__fish_prec_using_subcommand record" -l kernel-callchains -d 'Leave user code out of call graphs'
complete -c prec -n "__fish_prec_using_subcommand record" -l user-callchains -d 'Leave the kernel out of call graphs'
complete -c prec -n "__fish_prec_using_subcommand record" -l off-cpu -d 'Also record where threads block, and for how long; implies -g'
complete -c prec -n "__fish_prec_using_subcommand record" -l wall -d 'Account for every moment of each thread: running, waiting for a CPU, or blocked and by whom; implies -z, and without -g `--call-graph unwind`'
complete -c prec -n "__fish_prec_using_subcommand record" -l all-user -d 'Sample user code only'
complete -c prec -n "__fish_prec_using_subcommand record" -l all-kernel -d 'Sample the kernel only'
complete -c prec -n "__fish_prec_using_subcommand record" -s M -l multi -d 'Write a directory, with a file for each ring'
complete -c prec -n "__fish_prec_using_subcommand record" -l timestamp-filename -d 'Add the time of the end to the recording\'s name'
complete -c prec -n "__fish_prec_using_subcommand record" -l overwrite -d 'Keep only the newest samples, in the rings; write them on SIGUSR2 and at the end'
complete -c prec -n "__fish_prec_using_subcommand record" -l no-buffering -d 'Write each record as soon as it is in its ring'
complete -c prec -n "__fish_prec_using_subcommand record" -s b -l branch-any -d 'The most recent taken branches; the same as -j any'
complete -c prec -n "__fish_prec_using_subcommand record" -s d -l data -d 'The data address, and where the data came from'
complete -c prec -n "__fish_prec_using_subcommand record" -l sample-mem-info -d 'Where the data came from, without its address'
complete -c prec -n "__fish_prec_using_subcommand record" -l data-page-size -d 'The size of the data address\'s page'
complete -c prec -n "__fish_prec_using_subcommand record" -l code-page-size -d 'The size of the code\'s page'
complete -c prec -n "__fish_prec_using_subcommand record" -l transaction -d 'The flags of a hardware transaction'
complete -c prec -n "__fish_prec_using_subcommand record" -l running-time -d 'With counts (:S), how long their events were enabled and running'
complete -c prec -n "__fish_prec_using_subcommand record" -l phys-data -d 'The physical data address'
complete -c prec -n "__fish_prec_using_subcommand record" -s W -l weight -d 'The cost of the event, such as a load\'s latency'
complete -c prec -n "__fish_prec_using_subcommand record" -s T -l timestamp -d 'The time; prec always records it'
complete -c prec -n "__fish_prec_using_subcommand record" -s P -l period -d 'The period, also when it is fixed'
complete -c prec -n "__fish_prec_using_subcommand record" -l no-period -d 'No period, also when it varies'
complete -c prec -n "__fish_prec_using_subcommand record" -s R -l raw-samples -d 'The event\'s raw data'
complete -c prec -n "__fish_prec_using_subcommand record" -l sample-cpu -d 'The CPU'
complete -c prec -n "__fish_prec_using_subcommand record" -l all-cgroups -d 'The cgroup, with the paths of all cgroups'
complete -c prec -n "__fish_prec_using_subcommand record" -s s -l stat -d 'Also record each thread\'s counts when it exits'
complete -c prec -n "__fish_prec_using_subcommand record" -l namespaces -d 'Also record each thread\'s namespaces'
complete -c prec -n "__fish_prec_using_subcommand record" -l switch-events -d 'Also record context switches'
complete -c prec -n "__fish_prec_using_subcommand record" -l latency -d 'Record how many threads run at each time, for prec report --latency'
complete -c prec -n "__fish_prec_using_subcommand record" -l data-mmap -d 'Also record mappings that hold no code [default: with data addresses]'
complete -c prec -n "__fish_prec_using_subcommand record" -l no-data-mmap -d 'Record no such mappings, even with -d'
complete -c prec -n "__fish_prec_using_subcommand record" -l tail-synthesize -d 'Describe it when the recording or a piece ends, and not at the start'
complete -c prec -n "__fish_prec_using_subcommand record" -l no-bpf-event -d 'Do not name the BPF programs that are loaded already'
complete -c prec -n "__fish_prec_using_subcommand record" -s B -l no-buildid -d 'There is no pass at the end'
complete -c prec -n "__fish_prec_using_subcommand record" -s N -l no-buildid-cache -d 'No binaries are copied'
complete -c prec -n "__fish_prec_using_subcommand record" -l buildid-mmap -d 'Mappings always carry build ids'
complete -c prec -n "__fish_prec_using_subcommand record" -l buildid-all -d 'Every mapped binary has its build id, with or without samples'
complete -c prec -n "__fish_prec_using_subcommand record" -l sample-identifier -d 'Samples always carry their event\'s id'
complete -c prec -n "__fish_prec_using_subcommand record" -l timestamp-boundary -d 'The first and last sample times are always stored'
complete -c prec -n "__fish_prec_using_subcommand record" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand report" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand report" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s s -l sort -d 'What makes a row: these keys, or a tracepoint\'s FIELD or EVENT.FIELD [default: comm,dso,sym]' -r -f -a "comm\t'The thread\'s name'
pid\t'The process id'
tid\t'The thread id'
cpu\t'The CPU'
dso\t'The binary'
sym\t'The function'
srcline\t'The source file and line'
srcfile\t'The source file'
parent\t'The function that --parent finds'
parallelism\t'The number of threads that were running'
dso_from\t'Of a branch\'s source'
dso_to\t'Of a branch\'s target'
symbol_from\t'Of a branch\'s source'
symbol_to\t'Of a branch\'s target'
srcline_from\t'Of a branch\'s source'
srcline_to\t'Of a branch\'s target'
addr_from\t'Of a branch\'s source'
addr_to\t'Of a branch\'s target'
state\t'With --wall: running, runnable or blocked'
waker\t'With --wall: the thread and function, or the interrupt, that ended a wait'
waker_sym\t'The same, without the thread'
mispredict\t'Whether a branch was mispredicted'
in_tx\t'Whether a branch was in a transaction'
abort\t'Whether a branch aborted a transaction'
cycles\t'The cycles since the branch before'"
complete -c prec -n "__fish_prec_using_subcommand report" -s e -l event -d 'Only this event; repeat it for more' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s S -l symbols -d 'Only the rows of these functions' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s p -l parent -d 'Add the key `parent`: the innermost function of each stack that this matches' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l max-stack -d 'Keep only the innermost N addresses of each stack' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l weight -d 'Weigh each sample by a tracepoint\'s FIELD or EVENT.FIELD, such as bytes_req' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l parallelism -d 'Only the samples that were taken while this many threads were running, such as 1-2,8' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s g -l call-graph -d 'How to show call chains: any of graph, fractal, flat, folded or none; a threshold in percent; caller or callee; percent, period or count [default: graph,0.5]' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l percent-limit -d 'Leave out rows, and branches of call graphs, below this share' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l percentage -d 'What is 100% with filters other than -C and --time' -r -f -a "absolute\t'The samples of all threads and binaries'
relative\t'The samples that are shown'"
complete -c prec -n "__fish_prec_using_subcommand report" -s F -l fields -d 'The columns, in order: overhead, overhead_children, latency, latency_children, sample, period, or a sort key; with + in front, they are added to the usual ones' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s t -l field-separator -d 'Put this between columns, in place of padding; in a name, it becomes a dot' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l focus -d 'Only stacks through a function whose name has a match of this regular expression' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l ignore -d 'No stacks through such a function' -r
complete -c prec -n "__fish_prec_using_subcommand report" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand report" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand report" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand report" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand report" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand report" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand report" -s x -l exclude-other -d 'Leave out the stacks that have no parent'
complete -c prec -n "__fish_prec_using_subcommand report" -s b -l branch-stack -d 'Count the branches in each sample\'s branch stack, in place of samples'
complete -c prec -n "__fish_prec_using_subcommand report" -l no-branch-stack -d 'Count samples [default]'
complete -c prec -n "__fish_prec_using_subcommand report" -l latency -d 'Divide each sample\'s weight by the number of threads that were running then'
complete -c prec -n "__fish_prec_using_subcommand report" -l children -d 'Also count a sample for each of its callers [default: with call chains]'
complete -c prec -n "__fish_prec_using_subcommand report" -l no-children -d 'Count a sample only where it was taken'
complete -c prec -n "__fish_prec_using_subcommand report" -s G -l inverted -d 'The same as -g caller'
complete -c prec -n "__fish_prec_using_subcommand report" -l inline -d 'Show inlined functions in the kernel and the system\'s libraries too, not only elsewhere'
complete -c prec -n "__fish_prec_using_subcommand report" -l no-inline -d 'Show no inlined functions'
complete -c prec -n "__fish_prec_using_subcommand report" -s n -l show-nr-samples -d 'Add a column with the number of samples'
complete -c prec -n "__fish_prec_using_subcommand report" -l show-total-period -d 'Add a column with the sum of their periods'
complete -c prec -n "__fish_prec_using_subcommand report" -l tui -d 'Open the browser [default: on a terminal]'
complete -c prec -n "__fish_prec_using_subcommand report" -l stdio -d 'Print text [default: if standard output is no terminal]'
complete -c prec -n "__fish_prec_using_subcommand report" -l json -d 'Print JSON; with -g, each row lists its call chains'
complete -c prec -n "__fish_prec_using_subcommand report" -s q -l quiet -d 'Print only the rows: no comments and no warnings'
complete -c prec -n "__fish_prec_using_subcommand report" -s H -l hierarchy -d 'Nest the rows, with a level for each sort key'
complete -c prec -n "__fish_prec_using_subcommand report" -l group -d 'Put the events of a group side by side; all events, if there are no groups'
complete -c prec -n "__fish_prec_using_subcommand report" -l no-group -d 'Give each event a section [default]'
complete -c prec -n "__fish_prec_using_subcommand report" -l header -d 'Start with a description of the recording'
complete -c prec -n "__fish_prec_using_subcommand report" -l header-only -d 'Print only that description'
complete -c prec -n "__fish_prec_using_subcommand report" -l tasks -d 'Print only the threads, each under the one that started it'
complete -c prec -n "__fish_prec_using_subcommand report" -l stats -d 'Print only the number of records of each type, and of each event\'s samples'
complete -c prec -n "__fish_prec_using_subcommand report" -s D -l dump-raw-trace -d 'Print only the records, in time order, each with its bytes'
complete -c prec -n "__fish_prec_using_subcommand report" -l short-names -d 'Leave out the template arguments of C++ and Rust names, so that instances add up'
complete -c prec -n "__fish_prec_using_subcommand report" -l signatures -d 'Tell overloads apart: add the parameters to C++ names, and the hash to Rust\'s'
complete -c prec -n "__fish_prec_using_subcommand report" -l demangle -d 'Demangle names [default]'
complete -c prec -n "__fish_prec_using_subcommand report" -l no-demangle -d 'Show names as the symbol table has them'
complete -c prec -n "__fish_prec_using_subcommand report" -l native -d 'Also show an interpreter\'s own frames, in a recording made with --stacks'
complete -c prec -n "__fish_prec_using_subcommand report" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand report" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c prec -n "__fish_prec_using_subcommand annotate" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand annotate" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -s s -l symbol -d 'The same as FUNCTION' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -s e -l event -d 'Only the samples of this event; repeat it for more [default: all]' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -l percent-limit -d 'Show all functions with at least this share' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -l source-dir -d 'Look for source files in this tree first; repeat it for more' -r -F
complete -c prec -n "__fish_prec_using_subcommand annotate" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand annotate" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand annotate" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand annotate" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand annotate" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand annotate" -l recording -d 'The same as -i' -r -F
complete -c prec -n "__fish_prec_using_subcommand annotate" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l no-source -d 'Read no source files'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l source -d 'Show source lines among the instructions [default]'
complete -c prec -n "__fish_prec_using_subcommand annotate" -s l -l print-line -d 'List the hot source lines first [default]'
complete -c prec -n "__fish_prec_using_subcommand annotate" -s n -l show-nr-samples -d 'Show the number of samples [default]'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l stdio -d 'Print text [default]'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l json -d 'Print JSON'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l short-names -d 'Leave out the template arguments of C++ and Rust names, so that instances add up'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l signatures -d 'Tell overloads apart: add the parameters to C++ names, and the hash to Rust\'s'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l demangle -d 'Demangle names [default]'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l no-demangle -d 'Show names as the symbol table has them'
complete -c prec -n "__fish_prec_using_subcommand annotate" -l native -d 'Also show an interpreter\'s own frames, in a recording made with --stacks'
complete -c prec -n "__fish_prec_using_subcommand annotate" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand annotate" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand diff" -l old -d 'Several recordings of the old program, which show its noise from run to run' -r -F
complete -c prec -n "__fish_prec_using_subcommand diff" -l new -d 'Several recordings of the new one' -r -F
complete -c prec -n "__fish_prec_using_subcommand diff" -s s -l sort -d 'What makes a row: these keys, or a tracepoint\'s FIELD or EVENT.FIELD' -r -f -a "comm\t'The thread\'s name'
pid\t'The process id'
tid\t'The thread id'
cpu\t'The CPU'
dso\t'The binary'
sym\t'The function'
srcline\t'The source file and line'
srcfile\t'The source file'
state\t'With --wall: running, runnable or blocked'
waker\t'With --wall: the thread and function, or the interrupt, that ended a wait'
waker_sym\t'The same, without the thread'"
complete -c prec -n "__fish_prec_using_subcommand diff" -l fail-above -d 'Exit with 1 if a share grew by more than this many percentage points, and by more than its error; with --absolute, if a row or the total grew by this percentage of the old total' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l focus -d 'Only stacks through a function whose name has a match of this regular expression' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l ignore -d 'No stacks through such a function' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand diff" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand diff" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand diff" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand diff" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand diff" -l absolute -d 'Compare time or counts, for each row and in total, in place of shares'
complete -c prec -n "__fish_prec_using_subcommand diff" -l children -d 'Compare shares that include everything that a function calls'
complete -c prec -n "__fish_prec_using_subcommand diff" -l all -d 'Also show the rows that changed by no more than their error'
complete -c prec -n "__fish_prec_using_subcommand diff" -l json -d 'Print JSON'
complete -c prec -n "__fish_prec_using_subcommand diff" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand diff" -l short-names -d 'Leave out the template arguments of C++ and Rust names, so that instances add up'
complete -c prec -n "__fish_prec_using_subcommand diff" -l signatures -d 'Tell overloads apart: add the parameters to C++ names, and the hash to Rust\'s'
complete -c prec -n "__fish_prec_using_subcommand diff" -l demangle -d 'Demangle names [default]'
complete -c prec -n "__fish_prec_using_subcommand diff" -l no-demangle -d 'Show names as the symbol table has them'
complete -c prec -n "__fish_prec_using_subcommand diff" -l native -d 'Also show an interpreter\'s own frames, in a recording made with --stacks'
complete -c prec -n "__fish_prec_using_subcommand diff" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand diff" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c prec -n "__fish_prec_using_subcommand script" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand script" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand script" -s F -l fields -d 'The fields to print, or changes to the usual ones such as +pid,-period; hw:, sw:, trace:, raw: or break: in front limits them to one type of event' -r
complete -c prec -n "__fish_prec_using_subcommand script" -l max-stack -d 'Print at most this many addresses of each call chain' -r
complete -c prec -n "__fish_prec_using_subcommand script" -s S -l symbols -d 'Only samples taken in these functions' -r
complete -c prec -n "__fish_prec_using_subcommand script" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand script" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand script" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand script" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand script" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand script" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand script" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand script" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand script" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand script" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand script" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand script" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand script" -s G -l hide-call-graph -d 'Print only each sample\'s own address, not its call chain'
complete -c prec -n "__fish_prec_using_subcommand script" -l inline -d 'Add the functions that were inlined at each address of a call chain [default for stacks recorded with --call-graph dwarf]'
complete -c prec -n "__fish_prec_using_subcommand script" -l no-inline -d 'Leave out inlined functions'
complete -c prec -n "__fish_prec_using_subcommand script" -l ns -d 'Print times to the nanosecond'
complete -c prec -n "__fish_prec_using_subcommand script" -l reltime -d 'Count times from the first line'
complete -c prec -n "__fish_prec_using_subcommand script" -l deltatime -d 'Count each time from the line before'
complete -c prec -n "__fish_prec_using_subcommand script" -l header -d 'Start with a description of the recording'
complete -c prec -n "__fish_prec_using_subcommand script" -l header-only -d 'Print only that description'
complete -c prec -n "__fish_prec_using_subcommand script" -l no-itrace -d 'Do not decode hardware traces [always so]'
complete -c prec -n "__fish_prec_using_subcommand script" -l show-mmap-events -d 'Also print mappings'
complete -c prec -n "__fish_prec_using_subcommand script" -l show-task-events -d 'Also print forks, new names and exits'
complete -c prec -n "__fish_prec_using_subcommand script" -l show-switch-events -d 'Also print context switches'
complete -c prec -n "__fish_prec_using_subcommand script" -l show-lost-events -d 'Also print where records were lost'
complete -c prec -n "__fish_prec_using_subcommand script" -l short-names -d 'Leave out the template arguments of C++ and Rust names, so that instances add up'
complete -c prec -n "__fish_prec_using_subcommand script" -l signatures -d 'Tell overloads apart: add the parameters to C++ names, and the hash to Rust\'s'
complete -c prec -n "__fish_prec_using_subcommand script" -l demangle -d 'Demangle names [default]'
complete -c prec -n "__fish_prec_using_subcommand script" -l no-demangle -d 'Show names as the symbol table has them'
complete -c prec -n "__fish_prec_using_subcommand script" -l native -d 'Also show an interpreter\'s own frames, in a recording made with --stacks'
complete -c prec -n "__fish_prec_using_subcommand script" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand script" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c prec -n "__fish_prec_using_subcommand sched; and not __fish_seen_subcommand_from record latency timehist help" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand sched; and not __fish_seen_subcommand_from record latency timehist help" -f -a "record" -d 'Record the scheduler\'s events: of the whole system, or with -p, -t or -u of some threads'
complete -c prec -n "__fish_prec_using_subcommand sched; and not __fish_seen_subcommand_from record latency timehist help" -f -a "latency" -d 'Show how long each task waited for a CPU'
complete -c prec -n "__fish_prec_using_subcommand sched; and not __fish_seen_subcommand_from record latency timehist help" -f -a "timehist" -d 'Print each stay of a thread on a CPU, with the wait before it'
complete -c prec -n "__fish_prec_using_subcommand sched; and not __fish_seen_subcommand_from record latency timehist help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s C -l cpu -d 'Only these CPUs, such as 0,2-3; alone, it implies -a' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s p -l pid -d 'Every thread of these processes, and those they start later' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s t -l tid -d 'Exactly these threads' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s u -l uid -d 'Every process of this user, by name or number' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s G -l cgroup -d 'With -a, only these cgroups: one for all events, or one for each in turn' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s e -l event -d 'The events, such as cycles:u,page-faults or uprobe:libc:malloc; see `prec list`' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l pfm-events -d 'Events in libpfm4\'s own syntax, such as INST_RETIRED:ANY_P:u:c=1' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l filter -d 'A condition on the fields of the tracepoints of the -e before it' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s F -l freq -d 'Samples for each second of run time, or `max` [default: 4000]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s c -l count -d 'One sample for every so many events' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l call-graph -d 'Record call graphs: `fp[,DEPTH]`, `unwind[,STACK_BYTES]`, `dwarf[,STACK_BYTES]` or `lbr`' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s o -l output -d 'Where to write: a file, a directory if it ends in /, or - for a pipe' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l export -d 'Afterwards, export the recording to this file, as prec export does; it may be repeated' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s z -l compression-level -d 'Compress samples with zstd, at a level from 1 to 22 [default: 1; 5 with --call-graph unwind]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l max-size -d 'Stop when the recording reaches this size (500M)' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l max-backlog -d 'The most memory for samples that wait while the file stalls [default: 128M]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l switch-output -d 'Start a new piece on SIGUSR2, and also at a size (1G) or after a time (30s)' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l switch-output-event -d 'Start a new piece whenever one of these events happens; they are not recorded' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l switch-max-files -d 'Keep only the newest N pieces' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s m -l mmap-pages -d 'The size of each sample ring, in pages or with a unit (4M) [default: by data rate]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l threads -d '-M, with a thread for each cpu, core, package or numa node, or as in 0-3/0:4-7/4' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l affinity -d 'Keep each ring\'s thread on the ring\'s `cpu`, or on its NUMA `node`' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s r -l realtime -d 'Run prec\'s threads with this SCHED_FIFO priority' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l mmap-flush -d 'Write a ring\'s records only once there are this many bytes (64K)' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l duration -d 'Stop after this long, ending the command if there is one' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s D -l delay -d 'Start sampling after MS milliseconds, during ranges (10-20,30-40), or on --control (-1)' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l control -d 'Take commands from `fifo:CONTROL[,ACK]` or `fd:CONTROL[,ACK]`' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s j -l branch-filter -d 'The most recent branches of these kinds, such as any_call,u' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s I -l intr-regs -d 'The registers at the interrupt: all, or a list (-I? names them)' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l user-regs -d 'The registers of the user code: all, or a list' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s k -l clockid -d 'The clock of its time: monotonic, monotonic_raw, realtime, boottime or tai' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l synth -d 'What to describe of what is there already: task, mmap, cgroup, all or no [default: all]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l aio -d 'Each ring has its own writing thread already' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l num-thread-synthesize -d '/proc is read by as many threads as it is worth' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l off-cpu-thresh -d 'Every block has a sample of its own, however short it is' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l proc-map-timeout -d 'Mappings are always read whole' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s q -l quiet -d 'Print nothing but errors and losses'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s v -l verbose -d 'Print each event\'s attribute, and the sizes of the rings'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l fail-on-loss -d 'Exit with status 1 if a ring had no room for a sample, a mapping or a name'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l dry-run -d 'Check the command line, and exit'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s a -l all-cpus -d 'Everything that runs, on every online CPU'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s i -l no-inherit -d 'Do not follow new threads and child processes'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l inherit -d 'Follow new threads and child processes, also with -t'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l with-children -d 'With -p, also the descendants that are running already'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l per-thread -d 'A ring for each thread, not each CPU; new threads are not followed'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l exclude-perf -d 'Leave prec\'s own threads out of the tracepoints of the -e before it'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l group -d 'Put all events into one group'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s n -l no-samples -d 'Take no samples: only count (-s), and record mappings and names'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l strict-freq -d 'Refuse a frequency above the kernel\'s limit, instead of lowering it'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s g -d 'Record call graphs: by frame pointers, unless --call-graph says otherwise'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l stacks -d 'Record the best stacks that prec can get: unwound, and with the frames of language runtimes'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l kernel-callchains -d 'Leave user code out of call graphs'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l user-callchains -d 'Leave the kernel out of call graphs'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l off-cpu -d 'Also record where threads block, and for how long; implies -g'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l wall -d 'Account for every moment of each thread: running, waiting for a CPU, or blocked and by whom; implies -z, and without -g `--call-graph unwind`'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l all-user -d 'Sample user code only'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l all-kernel -d 'Sample the kernel only'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s M -l multi -d 'Write a directory, with a file for each ring'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l timestamp-filename -d 'Add the time of the end to the recording\'s name'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l overwrite -d 'Keep only the newest samples, in the rings; write them on SIGUSR2 and at the end'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l no-buffering -d 'Write each record as soon as it is in its ring'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s b -l branch-any -d 'The most recent taken branches; the same as -j any'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s d -l data -d 'The data address, and where the data came from'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l sample-mem-info -d 'Where the data came from, without its address'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l data-page-size -d 'The size of the data address\'s page'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l code-page-size -d 'The size of the code\'s page'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l transaction -d 'The flags of a hardware transaction'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l running-time -d 'With counts (:S), how long their events were enabled and running'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l phys-data -d 'The physical data address'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s W -l weight -d 'The cost of the event, such as a load\'s latency'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s T -l timestamp -d 'The time; prec always records it'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s P -l period -d 'The period, also when it is fixed'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l no-period -d 'No period, also when it varies'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s R -l raw-samples -d 'The event\'s raw data'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l sample-cpu -d 'The CPU'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l all-cgroups -d 'The cgroup, with the paths of all cgroups'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s s -l stat -d 'Also record each thread\'s counts when it exits'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l namespaces -d 'Also record each thread\'s namespaces'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l switch-events -d 'Also record context switches'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l latency -d 'Record how many threads run at each time, for prec report --latency'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l data-mmap -d 'Also record mappings that hold no code [default: with data addresses]'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l no-data-mmap -d 'Record no such mappings, even with -d'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l tail-synthesize -d 'Describe it when the recording or a piece ends, and not at the start'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l no-bpf-event -d 'Do not name the BPF programs that are loaded already'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s B -l no-buildid -d 'There is no pass at the end'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s N -l no-buildid-cache -d 'No binaries are copied'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l buildid-mmap -d 'Mappings always carry build ids'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l buildid-all -d 'Every mapped binary has its build id, with or without samples'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l sample-identifier -d 'Samples always carry their event\'s id'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -l timestamp-boundary -d 'The first and last sample times are always stored'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from record" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -s s -l sort -d 'Sort by these, the highest first: avg, max, switch, runtime or pid' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -s C -l cpu -d 'Only the time on these CPUs, such as 0,2-3, and the waits for them' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -s v -l verbose -d 'Say which files are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -s p -l pids -d 'A row for each thread, and not for each name'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -l json -d 'Print JSON, with times in nanoseconds'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from latency" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l max-stack -d 'Show at most this many functions on a line' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s p -l pid -d 'Only these processes; 0 is the idle task' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s t -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l time -d 'Only this time: START,STOP in seconds (either may be empty), or 0%-50%' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s v -l verbose -d 'Say which files are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s s -l summary -d 'Print only each thread\'s totals'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s S -l with-summary -d 'Print each thread\'s totals after the lines'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s w -l wakeups -d 'Add a line for each wake-up'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s n -l next -d 'Name the thread that gets the CPU next'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s M -l migrations -d 'Add a line for each move to another CPU'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s V -l cpu-visual -d 'Mark each line\'s CPU in a column of its own'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l state -d 'Show the state in which each thread left; the totals then split its waits by state'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s g -l call-graph -d 'Show the functions through which each thread left, if they were recorded [default]'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l no-call-graph -d 'Show no functions'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l short-names -d 'Leave out the template arguments of C++ and Rust names, so that instances add up'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l signatures -d 'Tell overloads apart: add the parameters to C++ names, and the hash to Rust\'s'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l demangle -d 'Demangle names [default]'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l no-demangle -d 'Show names as the symbol table has them'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -l native -d 'Also show an interpreter\'s own frames, in a recording made with --stacks'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from timehist" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from help" -f -a "record" -d 'Record the scheduler\'s events: of the whole system, or with -p, -t or -u of some threads'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from help" -f -a "latency" -d 'Show how long each task waited for a CPU'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from help" -f -a "timehist" -d 'Print each stay of a thread on a CPU, with the wait before it'
complete -c prec -n "__fish_prec_using_subcommand sched; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c prec -n "__fish_prec_using_subcommand top" -s d -l delay -d 'Seconds between refreshes' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l duration -d 'End after this many seconds' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s E -l entries -d 'Show at most this many functions [default: all; 20 with --stdio]' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s s -l sort -d 'What makes a row' -r -f -a "comm\t'The thread\'s name'
pid\t'The process id'
tid\t'The thread id'
cpu\t'The CPU'
dso\t'The binary'
sym\t'The function'
srcline\t'The source file and line'
srcfile\t'The source file'"
complete -c prec -n "__fish_prec_using_subcommand top" -s C -l cpu -d 'Only these CPUs, such as 0,2-3; alone, it implies -a' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s p -l pid -d 'Every thread of these processes, and those they start later' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s t -l tid -d 'Exactly these threads' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s u -l uid -d 'Every process of this user, by name or number' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s e -l event -d 'The events, such as cycles:u,page-faults or uprobe:libc:malloc; see `prec list`' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l pfm-events -d 'Events in libpfm4\'s own syntax, such as INST_RETIRED:ANY_P:u:c=1' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l filter -d 'A condition on the fields of the tracepoints of the -e before it' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s F -l freq -d 'Samples for each second of run time, or `max` [default: 4000]' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s c -l count -d 'One sample for every so many events' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l call-graph -d 'Also show callers: `fp[,DEPTH]`, `unwind[,STACK_BYTES]`, `dwarf[,STACK_BYTES]` or `lbr`' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l dsos -d 'Only the functions of these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l focus -d 'Only stacks through a function whose name has a match of this regular expression' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l ignore -d 'No stacks through such a function' -r
complete -c prec -n "__fish_prec_using_subcommand top" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand top" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand top" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand top" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand top" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand top" -s n -l show-nr-samples -d 'Add a column with the number of samples, which fades as the shares do'
complete -c prec -n "__fish_prec_using_subcommand top" -l by-thread -d 'A row for each function in each thread'
complete -c prec -n "__fish_prec_using_subcommand top" -l stdio -d 'Print a plain table at each refresh; the default if standard output is no terminal'
complete -c prec -n "__fish_prec_using_subcommand top" -s a -l all-cpus -d 'Everything that runs, on every online CPU'
complete -c prec -n "__fish_prec_using_subcommand top" -s i -l no-inherit -d 'Do not follow new threads and child processes'
complete -c prec -n "__fish_prec_using_subcommand top" -l inherit -d 'Follow new threads and child processes, also with -t'
complete -c prec -n "__fish_prec_using_subcommand top" -s g -d 'Also show callers, found by frame pointers'
complete -c prec -n "__fish_prec_using_subcommand top" -l stacks -d 'Show the best stacks that prec can get: unwound, and with the frames of language runtimes'
complete -c prec -n "__fish_prec_using_subcommand top" -s K -l hide-kernel-symbols -d 'Leave out the samples that are taken in the kernel'
complete -c prec -n "__fish_prec_using_subcommand top" -s U -l hide-user-symbols -d 'Leave out the samples that are taken in user code'
complete -c prec -n "__fish_prec_using_subcommand top" -l short-names -d 'Leave out the template arguments of C++ and Rust names, so that instances add up'
complete -c prec -n "__fish_prec_using_subcommand top" -l signatures -d 'Tell overloads apart: add the parameters to C++ names, and the hash to Rust\'s'
complete -c prec -n "__fish_prec_using_subcommand top" -l demangle -d 'Demangle names [default]'
complete -c prec -n "__fish_prec_using_subcommand top" -l no-demangle -d 'Show names as the symbol table has them'
complete -c prec -n "__fish_prec_using_subcommand top" -l native -d 'Also show an interpreter\'s own frames, in a recording made with --stacks'
complete -c prec -n "__fish_prec_using_subcommand top" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand top" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c prec -n "__fish_prec_using_subcommand export" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand export" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand export" -s o -l output -d 'A file to write, or - for standard output; repeat it for more. The name gives the format: .json.gz, .json, .pb.gz, .pprof, .folded, .svg or .parquet' -r -F
complete -c prec -n "__fish_prec_using_subcommand export" -l format -d 'The format of every output, whatever its name' -r -f -a "firefox\t'Firefox Profiler\'s processed format, compressed if the name ends in .gz'
pprof\t'pprof\'s protocol buffer, compressed'
folded\t'Folded stacks'
svg\t'A flame graph'
parquet\t'A table with a row for each sample'"
complete -c prec -n "__fish_prec_using_subcommand export" -s e -l event -d 'Only this event; repeat it for more' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l weight -d 'Weigh each sample by a tracepoint\'s FIELD or EVENT.FIELD, such as bytes_req' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l parallelism -d 'Only the samples that were taken while this many threads were running, such as 1-2,8' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l baseline -d 'Colour a flame graph by the change since this recording' -r -F
complete -c prec -n "__fish_prec_using_subcommand export" -l title -d 'The title of a flame graph or a Firefox profile [default: the busiest program]' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand export" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand export" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand export" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l focus -d 'Only stacks through a function whose name has a match of this regular expression' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l ignore -d 'No stacks through such a function' -r
complete -c prec -n "__fish_prec_using_subcommand export" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand export" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand export" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand export" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand export" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand export" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand export" -l latency -d 'Divide each sample\'s weight by the number of threads that were running then'
complete -c prec -n "__fish_prec_using_subcommand export" -l by-thread -d 'Start folded stacks and flame graphs with the thread\'s name'
complete -c prec -n "__fish_prec_using_subcommand export" -l merge-threads -d 'Join a pool\'s workers: threads whose names are equal but for a final number'
complete -c prec -n "__fish_prec_using_subcommand export" -l no-inline -d 'Leave out inlined functions'
complete -c prec -n "__fish_prec_using_subcommand export" -s q -l quiet -d 'Print no summary'
complete -c prec -n "__fish_prec_using_subcommand export" -l short-names -d 'Leave out the template arguments of C++ and Rust names, so that instances add up'
complete -c prec -n "__fish_prec_using_subcommand export" -l signatures -d 'Tell overloads apart: add the parameters to C++ names, and the hash to Rust\'s'
complete -c prec -n "__fish_prec_using_subcommand export" -l demangle -d 'Demangle names [default]'
complete -c prec -n "__fish_prec_using_subcommand export" -l no-demangle -d 'Show names as the symbol table has them'
complete -c prec -n "__fish_prec_using_subcommand export" -l native -d 'Also show an interpreter\'s own frames, in a recording made with --stacks'
complete -c prec -n "__fish_prec_using_subcommand export" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand export" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c prec -n "__fish_prec_using_subcommand archive" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand archive" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand archive" -s o -l output -d 'The directory to make' -r -F
complete -c prec -n "__fish_prec_using_subcommand archive" -s z -l compression-level -d 'Compress samples with zstd, at a level from 1 to 22 [default: 1 if the input is compressed]' -r
complete -c prec -n "__fish_prec_using_subcommand archive" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand archive" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand archive" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand archive" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand archive" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand archive" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand archive" -s q -l quiet -d 'Print no summary'
complete -c prec -n "__fish_prec_using_subcommand archive" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand archive" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand bolt" -s i -l input -d 'A recording: a file, a directory, or - for standard input; repeat it to merge several' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -s b -l binary -d 'A program or library to write a profile for; repeat it for more' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -s o -l output -d 'The profile of the -b before it [default: DIR/NAME.fdata, .preagg or .autofdo]' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -l out-dir -d 'The directory for the profiles, which is made if need be' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -l format -d 'Whose profiles to write; both come from the same pass' -r -f -a "bolt\t'.fdata, or .preagg from branch stacks'
autofdo\t'llvm-profgen\'s unsymbolized profile'"
complete -c prec -n "__fish_prec_using_subcommand bolt" -l perf2bolt -d 'The perf2bolt for --fdata [default: perf2bolt, or the newest perf2bolt-N, in PATH]' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -s e -l event -d 'Only the samples of this event; repeat it for more [default: all]' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand bolt" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand bolt" -s a -l all -d 'Write a profile for every binary that has samples'
complete -c prec -n "__fish_prec_using_subcommand bolt" -l fdata -d 'Also turn each .preagg, which branch stacks give, into .fdata with perf2bolt'
complete -c prec -n "__fish_prec_using_subcommand bolt" -l json -d 'Print JSON in place of the table'
complete -c prec -n "__fish_prec_using_subcommand bolt" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand bolt" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand bolt" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c prec -n "__fish_prec_using_subcommand optimize" -s o -l output -d 'The optimised binary' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -s i -l input -d 'Take the profile from this recording; repeat it to merge several' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -l store -d 'Take the profile from this store of `prec service`; repeat it to merge several [default: the service\'s own]' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -l check -d 'A line of shell that must succeed before OUT appears; {} is the new binary' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l llvm-bolt -d 'The llvm-bolt to run [default: llvm-bolt, or the newest llvm-bolt-N, in PATH]' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -l bolt-flag -d 'One more flag for llvm-bolt, which overrides prec\'s own; repeat it for more' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand optimize" -s e -l event -d 'Only the samples of this event; repeat it for more [default: all]' -r
complete -c prec -n "__fish_prec_using_subcommand optimize" -l instrument -d 'Take the profile from a run of the command after --, with an instrumented copy'
complete -c prec -n "__fish_prec_using_subcommand optimize" -s v -l verbose -d 'Show what llvm-bolt printed'
complete -c prec -n "__fish_prec_using_subcommand optimize" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand optimize" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand service; and not __fish_seen_subcommand_from run status export help" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand service; and not __fish_seen_subcommand_from run status export help" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand service; and not __fish_seen_subcommand_from run status export help" -f -a "run" -d 'Sample in short windows and add them to a store, until stopped; SIGHUP reloads'
complete -c prec -n "__fish_prec_using_subcommand service; and not __fish_seen_subcommand_from run status export help" -f -a "status" -d 'Rank a store\'s binaries by heat and readiness, and say what each lacks'
complete -c prec -n "__fish_prec_using_subcommand service; and not __fish_seen_subcommand_from run status export help" -f -a "export" -d 'Write the BOLT profiles of one store, or of several merged'
complete -c prec -n "__fish_prec_using_subcommand service; and not __fish_seen_subcommand_from run status export help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from run" -l config -d 'Read settings from this TOML file' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from run" -l store -d 'Keep profiles in this directory [default: the configuration\'s, or /var/lib/prec]' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from run" -l check -d 'Print the settings that would be used, and exit'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from run" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from run" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from status" -l store -d 'The store to look at [default: /var/lib/prec]' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from status" -l all -d 'List every binary, not only the first 25'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from status" -l json -d 'Print JSON, with every binary'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from status" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l store -d 'The stores to read and merge [default: /var/lib/prec]' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -s b -l binary -d 'Only this binary, wherever it ran; it is matched by build id. May be repeated' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l min-samples -d 'Leave out binaries with fewer samples' -r
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l symfs -d 'Look for binaries under this directory, as if it were the sampled machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l debuginfod -d 'Download missing binaries and symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l out-dir -d 'The directory for the profiles, which is made if need be' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l format -d 'Whose profiles to write; both come from the same pass' -r -f -a "bolt\t'.fdata, or .preagg from branch stacks'
autofdo\t'llvm-profgen\'s unsymbolized profile'"
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l perf2bolt -d 'The perf2bolt for --fdata [default: perf2bolt, or the newest perf2bolt-N, in PATH]' -r -F
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l fdata -d 'Also turn each .preagg, which branch stacks give, into .fdata with perf2bolt'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -l json -d 'Print JSON in place of the table'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from export" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "run" -d 'Sample in short windows and add them to a store, until stopped; SIGHUP reloads'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "status" -d 'Rank a store\'s binaries by heat and readiness, and say what each lacks'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "export" -d 'Write the BOLT profiles of one store, or of several merged'
complete -c prec -n "__fish_prec_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c prec -n "__fish_prec_using_subcommand info" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand info" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand info" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand info" -l json -d 'Print JSON'
complete -c prec -n "__fish_prec_using_subcommand info" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand convert" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand convert" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -s o -l output -d 'Where to write: a file, a directory if it ends in /, or - for a pipe stream' -r -F
complete -c prec -n "__fish_prec_using_subcommand convert" -s z -l compression-level -d 'Compress samples with zstd, at a level from 1 to 22 [default: 1; 5 with --unwind]' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -l pid -d 'Only these processes' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -l tid -d 'Only these threads' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -s c -l comms -d 'Only threads with these names' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -s d -l dsos -d 'Only samples taken in these binaries, by file name or path' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -s C -l cpu -d 'Only these CPUs, such as 0,2-3' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -l time -d 'Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the second tenth' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -l symfs -d 'Look for binaries under this directory, as if it were the recorded machine\'s /' -r -F
complete -c prec -n "__fish_prec_using_subcommand convert" -s k -l vmlinux -d 'The recorded kernel as an ELF file with symbols' -r -F
complete -c prec -n "__fish_prec_using_subcommand convert" -l buildid-dir -d 'The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]' -r -F
complete -c prec -n "__fish_prec_using_subcommand convert" -l debuginfod -d 'Download missing symbols from these servers [default: $DEBUGINFOD_URLS]' -r
complete -c prec -n "__fish_prec_using_subcommand convert" -l kallsyms -d 'A copy of the recorded machine\'s /proc/kallsyms' -r -F
complete -c prec -n "__fish_prec_using_subcommand convert" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand convert" -s M -l multi -d 'Write a directory'
complete -c prec -n "__fish_prec_using_subcommand convert" -l unwind -d 'Replace the copies of the stack that `--call-graph dwarf` records with call chains'
complete -c prec -n "__fish_prec_using_subcommand convert" -s q -l quiet -d 'Print no summary'
complete -c prec -n "__fish_prec_using_subcommand convert" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand convert" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand buildid-list" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand buildid-list" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand buildid-list" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand buildid-list" -s H -l with-hits -d 'Leave out files in the recording\'s table of build ids that no sample hit'
complete -c prec -n "__fish_prec_using_subcommand buildid-list" -s k -l kernel -d 'Show the build id of the running kernel instead'
complete -c prec -n "__fish_prec_using_subcommand buildid-list" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand evlist" -s i -l input -d 'The recording: a file, a directory, or - for standard input [default: perf.data]' -r -F
complete -c prec -n "__fish_prec_using_subcommand evlist" -l jobs -d 'Threads to read with; the output is the same for any number [default: one for each CPU]' -r
complete -c prec -n "__fish_prec_using_subcommand evlist" -s f -l force -d 'Do not warn about a recording that another user owns'
complete -c prec -n "__fish_prec_using_subcommand evlist" -s v -l verbose -d 'Show every field of each event\'s attribute that is not zero'
complete -c prec -n "__fish_prec_using_subcommand evlist" -s F -l freq -d 'Show each event\'s frequency or period'
complete -c prec -n "__fish_prec_using_subcommand evlist" -s g -l group -d 'Show each group on one line'
complete -c prec -n "__fish_prec_using_subcommand evlist" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand stat" -s e -l event -d 'The events, such as cycles:u,page-faults or uprobe:libc:malloc; see `prec list`' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l pfm-events -d 'Events in libpfm4\'s own syntax, such as INST_RETIRED:ANY_P:u:c=1' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l filter -d 'A condition on the fields of the tracepoints of the -e before it' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s r -l repeat -d 'Run the command this many times, and show means; 0 repeats it until interrupted' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l pre -d 'Run this shell command before each run, without counting it' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l post -d 'Run this shell command after each run whose command did not fail, without counting it' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s D -l delay -d 'Start counting this many milliseconds after the command starts' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l duration -d 'Stop after this long' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l timeout -d 'The same, in milliseconds' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s I -l interval-print -d 'Print what was counted in each interval of this many milliseconds' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l interval-count -d 'Stop after this many intervals' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s C -l cpu -d 'Only these CPUs, such as 0,2-3; alone, it implies -a' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s p -l pid -d 'Every thread of these processes, and those they start later' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s t -l tid -d 'Exactly these threads' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s u -l uid -d 'Every process of this user, by name or number' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s G -l cgroup -d 'With -a, only these cgroups: one for all events, or one for each in turn' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -l per-cache -d 'A row for each cache of a level, such as L2 [default: the last level]' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s x -l field-separator -d 'Print perf\'s CSV columns, with this between them' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s o -l output -d 'Write to this file, not to standard error' -r -F
complete -c prec -n "__fish_prec_using_subcommand stat" -l log-fd -d 'Write to this descriptor, not to standard error' -r
complete -c prec -n "__fish_prec_using_subcommand stat" -s d -l detailed -d 'Add cache events; -dd and -ddd add more'
complete -c prec -n "__fish_prec_using_subcommand stat" -l topdown -d 'Show what became of the pipeline\'s slots: retiring, bad speculation, frontend or backend bound'
complete -c prec -n "__fish_prec_using_subcommand stat" -s n -l null -d 'Count nothing, and only measure the time'
complete -c prec -n "__fish_prec_using_subcommand stat" -l all-user -d 'Count every event in user space only'
complete -c prec -n "__fish_prec_using_subcommand stat" -l all-kernel -d 'Count every event in the kernel only'
complete -c prec -n "__fish_prec_using_subcommand stat" -l summary -d 'After the intervals, print the totals'
complete -c prec -n "__fish_prec_using_subcommand stat" -s a -l all-cpus -d 'Everything that runs, on every online CPU'
complete -c prec -n "__fish_prec_using_subcommand stat" -s i -l no-inherit -d 'Do not follow new threads and child processes'
complete -c prec -n "__fish_prec_using_subcommand stat" -l inherit -d 'Follow new threads and child processes, also with -t'
complete -c prec -n "__fish_prec_using_subcommand stat" -s A -l no-aggr -d 'A row for each CPU'
complete -c prec -n "__fish_prec_using_subcommand stat" -l per-core -d 'A row for each physical core'
complete -c prec -n "__fish_prec_using_subcommand stat" -l per-cluster -d 'A row for each cluster of cores'
complete -c prec -n "__fish_prec_using_subcommand stat" -l per-die -d 'A row for each die'
complete -c prec -n "__fish_prec_using_subcommand stat" -l per-socket -d 'A row for each socket'
complete -c prec -n "__fish_prec_using_subcommand stat" -l per-node -d 'A row for each NUMA node'
complete -c prec -n "__fish_prec_using_subcommand stat" -l per-thread -d 'A row for each thread; needs -p, -t, -u or -a'
complete -c prec -n "__fish_prec_using_subcommand stat" -l no-merge -d 'A row for each instance of an uncore PMU'
complete -c prec -n "__fish_prec_using_subcommand stat" -l table -d 'With -r, list the time of each run'
complete -c prec -n "__fish_prec_using_subcommand stat" -l no-csv-summary -d 'Do not start the CSV rows of --summary with the word `summary`'
complete -c prec -n "__fish_prec_using_subcommand stat" -l no-scale -d 'Do not scale up the counts of events that had to share a counter'
complete -c prec -n "__fish_prec_using_subcommand stat" -s j -l json-output -l json -d 'Print a JSON object on each line, with perf\'s keys'
complete -c prec -n "__fish_prec_using_subcommand stat" -s B -l big-num -d 'Separate thousands, as is the default in an English locale'
complete -c prec -n "__fish_prec_using_subcommand stat" -l no-big-num -d 'Do not separate thousands'
complete -c prec -n "__fish_prec_using_subcommand stat" -l append -d 'Add to the file, instead of replacing it'
complete -c prec -n "__fish_prec_using_subcommand stat" -s v -l verbose -d 'Say why an event is not supported; -vv also shows each attribute that is tried'
complete -c prec -n "__fish_prec_using_subcommand stat" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand list" -s o -l output -d 'Write to this file, not to standard output' -r -F
complete -c prec -n "__fish_prec_using_subcommand list" -s j -l json -d 'Print JSON'
complete -c prec -n "__fish_prec_using_subcommand list" -l raw-dump -d 'Print only the names, on one line'
complete -c prec -n "__fish_prec_using_subcommand list" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand list" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand doctor" -l workload -d 'Be the program that --self-test records' -r
complete -c prec -n "__fish_prec_using_subcommand doctor" -l json -d 'Print JSON'
complete -c prec -n "__fish_prec_using_subcommand doctor" -l self-test -d 'Record a workload with a known profile in each mode that works here, and check the results'
complete -c prec -n "__fish_prec_using_subcommand doctor" -s v -l verbose -d 'Say which files and events are tried, and why they are passed over; -vv says more'
complete -c prec -n "__fish_prec_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand version" -l build-options -d 'Also list the optional parts, in the form that perf\'s wrappers search'
complete -c prec -n "__fish_prec_using_subcommand version" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand generate-manual" -s h -l help -d 'Print help'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "record" -d 'Record samples; the same as prec with no subcommand'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "report" -d 'Show where the samples fell: by function, binary, thread or line, with call graphs'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "annotate" -d 'Show the source lines and instructions of functions, each with its share'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "diff" -d 'Show the functions whose share changed between two recordings'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "script" -d 'Print each sample as text, in time order, as perf script does'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "sched" -d 'Record the scheduler, and show how long threads waited for a CPU, as perf sched does'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "top" -d 'Show the hottest functions, live'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "export" -d 'Write a profile for other tools: Firefox Profiler, pprof, a flame graph, or Parquet'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "archive" -d 'Copy a recording with its binaries and symbols, to be read on any machine'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "bolt" -d 'Write BOLT or AutoFDO profiles for many binaries in one pass'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "optimize" -d 'Optimise a binary with llvm-bolt, from a recording, the service\'s store or a training run'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "service" -d 'Keep collecting BOLT profiles of everything that runs'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "info" -d 'Say what a recording holds, and what it lost'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "convert" -d 'Write a recording again: as a file or a directory, compressed or not, whole or filtered'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "buildid-list" -d 'List the build ids of the files that a recording has samples in'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "evlist" -d 'List the events of a recording'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "stat" -d 'Count events, without taking samples'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "list" -d 'Show the events that this machine can count'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "doctor" -d 'Say what this user can record here, and how to lift each limit'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "version" -d 'Show the version, and what was built in'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "generate-manual" -d 'Write the man pages and shell completions'
complete -c prec -n "__fish_prec_using_subcommand help; and not __fish_seen_subcommand_from record report annotate diff script sched top export archive bolt optimize service info convert buildid-list evlist stat list doctor version generate-manual help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c prec -n "__fish_prec_using_subcommand help; and __fish_seen_subcommand_from sched" -f -a "record" -d 'Record the scheduler\'s events: of the whole system, or with -p, -t or -u of some threads'
complete -c prec -n "__fish_prec_using_subcommand help; and __fish_seen_subcommand_from sched" -f -a "latency" -d 'Show how long each task waited for a CPU'
complete -c prec -n "__fish_prec_using_subcommand help; and __fish_seen_subcommand_from sched" -f -a "timehist" -d 'Print each stay of a thread on a CPU, with the wait before it'
complete -c prec -n "__fish_prec_using_subcommand help; and __fish_seen_subcommand_from service" -f -a "run" -d 'Sample in short windows and add them to a store, until stopped; SIGHUP reloads'
complete -c prec -n "__fish_prec_using_subcommand help; and __fish_seen_subcommand_from service" -f -a "status" -d 'Rank a store\'s binaries by heat and readiness, and say what each lacks'
complete -c prec -n "__fish_prec_using_subcommand help; and __fish_seen_subcommand_from service" -f -a "export" -d 'Write the BOLT profiles of one store, or of several merged'
