package dev.weir.cli.bench;

/** A group of benchmarks, which {@code --only} can pick by its name. */
interface Suite {
    String name();

    void run(Bench bench);
}
