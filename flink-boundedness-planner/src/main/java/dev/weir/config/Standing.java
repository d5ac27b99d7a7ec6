package dev.weir.config;

import dev.weir.core.standing.Limits;
import java.time.Duration;

/** The {@code weir.standing.*} options. */
public record Standing(Duration retention, Limits limits) {}
