add_program(roots names/roots.rs WITH rustc -O -g)
