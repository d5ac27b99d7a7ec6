package dev.weir.cli.replay;

import dev.weir.cli.replay.Curves.Curve;
import dev.weir.cli.replay.Curves.Kind;
import dev.weir.cli.text.Markup;
import java.util.List;
import java.util.StringJoiner;

/** Draws curves as one self-contained page, with their table below. */
final class Chart {
    private static final int LEFT = 60;
    private static final int TOP = 20;
    private static final int WIDTH = 560;
    private static final int HEIGHT = 360;

    /** The palette of Okabe and Ito, which colour-blind readers can tell apart. */
    private static final List<String> COLOURS =
            List.of("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9");

    private final Markup page = new Markup();
    private final Curves curves;
    private final int mostMemory;

    private Chart(Curves curves) {
        this.curves = curves;
        mostMemory = curves.memories().get(curves.memories().size() - 1);
    }

    static String render(Curves curves) {
        return new Chart(curves).draw();
    }

    private String draw() {
        page.add("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>");
        page.add("<title>Recall against memory: %s</title>", curves.title());
        page.add(
                "<style>body{font:15px sans-serif;max-width:56em;margin:2em auto;padding:0 1em}"
                        + "h1{font-size:1.3em;overflow-wrap:anywhere}"
                        + "td,th{padding:.2em .8em;text-align:right}th:first-child{text-align:left}"
                        + "</style></head><body>");
        page.add("<h1>%s</h1><p>%s</p>", curves.title(), curves.summary());
        page.add("<svg viewBox=\"0 0 840 440\" role=\"img\" aria-label=\"Recall against memory\">");
        drawAxes();
        int colour = -1;
        for (int i = 0; i < curves.curves().size(); i++) {
            Curve curve = curves.curves().get(i);
            colour += curve.kind() == Kind.ESTIMATE ? 0 : 1;
            drawCurve(curve, i, COLOURS.get(colour % COLOURS.size()));
        }
        page.add("</svg><table>");
        for (List<String> row : curves.cells()) {
            page.add("<tr><th>%s</th>", row.get(0));
            row.subList(1, row.size()).forEach(cell -> page.add("<td>%s</td>", cell));
            page.add("</tr>");
        }
        page.add("</table></body></html>");
        return page.toString();
    }

    private void drawAxes() {
        for (int quarter = 0; quarter <= 4; quarter++) {
            long y = y(quarter / 4.0);
            page.add("<path d=\"M%s %sh%s\" stroke=\"#ddd\"/>", LEFT, y, WIDTH);
            label(LEFT - 8, y + 5, "end", 25 * quarter + "%");
            long memory = (long) mostMemory * quarter / 4;
            label(x(memory), TOP + HEIGHT + 22, "middle", memory);
        }
        label(LEFT + WIDTH / 2, TOP + HEIGHT + 48, "middle", "recall against rows held");
    }

    private void drawCurve(Curve curve, int index, String colour) {
        String dashes =
                switch (curve.kind()) {
                    case OPTIMUM -> "6 4";
                    case POLICY -> "none";
                    case ESTIMATE -> "2 3";
                };
        StringJoiner points = new StringJoiner(" ");
        for (int i = 0; i < curves.memories().size(); i++) {
            double recall = curve.recalls().get(i);
            if (!Double.isNaN(recall)) {
                long x = x(curves.memories().get(i));
                points.add(x + "," + y(recall));
                page.add("<circle cx=\"%s\" cy=\"%s\" r=\"3\" fill=\"%s\"/>", x, y(recall), colour);
            }
        }
        int legendX = LEFT + WIDTH + 20;
        int legendY = TOP + 10 + 24 * index;
        String legend = legendX + "," + legendY + " " + (legendX + 28) + "," + legendY;
        for (String line : List.of(points.toString(), legend)) {
            page.add(
                    "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\""
                            + " stroke-dasharray=\"%s\"/>",
                    line, colour, dashes);
        }
        label(legendX + 36, legendY + 5, "start", curve.name());
    }

    private void label(long x, long y, String anchor, Object text) {
        page.add("<text x=\"%s\" y=\"%s\" text-anchor=\"%s\">%s</text>", x, y, anchor, text);
    }

    private long x(long memory) {
        return LEFT + WIDTH * memory / mostMemory;
    }

    private static long y(double recall) {
        return TOP + Math.round(HEIGHT * (1 - recall));
    }
}
