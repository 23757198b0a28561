"""Where the build keeps OpenSHMEM's programs."""

from jobs import BUILD, SOURCE, execute, output_of

COMMANDS = BUILD / "libexec" / "farspan" / "bin"
LIBRARY = BUILD / "lib" / "libfarspan-shmem.so"
SUITE = BUILD / "tests" / "test-openshmem-suite"
SCENARIOS = BUILD / "tests" / "openshmem-scenarios"
EXAMPLE_SOURCE = SOURCE / "examples" / "openshmem" / "histogram.c"


def oshrun(pes, *args, **options):
    return execute(COMMANDS / "oshrun", "-np", pes, *args, **options)


def build(folder, name, text, *flags, command="oshcc", env=None):
    """Compiles `text`, as the file `name`, with no warning. Gives the program."""
    source = folder / name
    source.write_text(text)
    program = source.with_suffix("")
    output_of(execute(COMMANDS / command, "-Wall", "-Wextra", "-Wpedantic", source, "-o", program, *flags, env=env))
    return program
