package dev.weir.cli.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/** Reads SQL scripts. */
public final class Script {

    static final int MAX_MEBIBYTES = 8;

    private static final int MAX_BYTES = MAX_MEBIBYTES << 20;
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private Script() {}

    /** The statements of a UTF-8 file, which may be a pipe. */
    public static List<Statement> read(Path file) {
        String name = file.toString();
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw CommandException.wrongInput(
                        name, "The script is over the limit of " + MAX_MEBIBYTES + " MiB.");
            }
            return split(name, UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException e) {
            throw CommandException.wrongInput(name, "The script is not UTF-8. Save it as UTF-8.");
        } catch (NoSuchFileException e) {
            throw CommandException.wrongInput(name, "No such file.");
        } catch (AccessDeniedException e) {
            throw CommandException.wrongInput(name, "Permission denied.");
        } catch (IOException e) {
            throw CommandException.wrongInput(name, "Cannot read the script: " + e.getMessage());
        }
    }

    /** The statements of a text, without the empty ones. */
    public static List<Statement> split(String name, String text) {
        // Scripts that were joined with cat have a byte order mark at the start of inner lines too.
        String clean = text.replaceAll("\r\n?", "\n").replaceAll("(?m)^" + BYTE_ORDER_MARK, "");
        return new StatementSplitter(name, clean).split();
    }
}
