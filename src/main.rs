fn main() -> std::process::ExitCode {
    prec::cli::main()
}
