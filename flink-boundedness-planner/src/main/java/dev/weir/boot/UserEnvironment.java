package dev.weir.boot;

import java.lang.reflect.Field;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Reaches the user's environment, which the planner hides from exec nodes behind a stand-in. */
public final class UserEnvironment {
    private UserEnvironment() {}

    public static StreamExecutionEnvironment behind(StreamExecutionEnvironment standIn) {
        for (Field field : standIn.getClass().getDeclaredFields()) {
            if (field.getType() == StreamExecutionEnvironment.class) {
                try {
                    field.setAccessible(true);
                    return (StreamExecutionEnvironment) field.get(standIn);
                } catch (IllegalAccessException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
        return standIn;
    }
}
