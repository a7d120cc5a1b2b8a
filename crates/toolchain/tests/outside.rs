//! The table's tools build and run a C program.

use backstop_toolchain::Toolchain;
use std::time::Duration;

#[test]
fn each_compiler_makes_programs_that_run() {
    let (folder, limit) = (tempfile::tempdir().unwrap(), Duration::from_secs(120));
    let path = |name| folder.path().join(name);
    let main =
        "#include <stdio.h>\nextern int n;\nint main() { printf(\"%d\", n + (int)sizeof &n); }";
    std::fs::write(path("main.c"), main).unwrap();
    std::fs::write(path("n.s"), ".data\n.globl n\n.balign 4\nn: .4byte 100\n").unwrap();
    for (name, printed) in
        [("x86_64", "108"), ("i386", "104"), ("aarch64", "108"), ("riscv64", "108")]
    {
        let tools = Toolchain::new(name, None, None);
        for command in [
            tools.assembler().unwrap().args(["n.s", "-o", "n.o"]),
            tools.compiler().unwrap().args(["main.c", "n.o", "-o", "main"]),
        ] {
            let finished = command.in_folder(folder.path()).execute(limit).unwrap();
            assert!(finished.succeeded(), "{name}: {}", finished.errors);
        }
        assert_eq!(tools.runner(&path("main")).unwrap().execute(limit).unwrap().output, printed);
    }
}
