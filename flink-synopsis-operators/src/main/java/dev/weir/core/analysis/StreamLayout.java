package dev.weir.core.analysis;

import dev.weir.core.query.Size;
import java.math.BigInteger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The synopsis of one stream. Rows with one key stand for each other: one of them is kept, or one
 * for each slot.
 *
 * @param shape extends the key when there are several slots
 * @param entries the most rows that it keeps
 * @param entriesPerKey the same for one value of the columns that are kept exactly
 */
public record StreamLayout(
        List<KeyPart> key,
        List<Slot> slots,
        @Nullable Shape shape,
        Size entries,
        Size entriesPerKey) {

    /**
     * One cell of the key.
     *
     * @param alternatives a bit for each alternative that needs it. It is blank in a row that
     *     passes none of them.
     * @param width how many values the cell can take
     */
    public record KeyPart(int column, Bucketing bucketing, long alternatives, Size width) {
        public boolean isExact() {
            return bucketing instanceof Bucketing.Exact;
        }
    }

    /** Keeps the row with the greatest, or the least, value of a column. */
    public record Slot(int column, boolean greatest) {}

    /**
     * How the slot columns lie: a value from low to high is kept exactly, and of the others only
     * their order on either side. Without a low or a high, only the order is kept.
     */
    public record Shape(
            List<Integer> columns, @Nullable BigInteger low, @Nullable BigInteger high) {

        /** How many different shapes there are. */
        Size count() {
            int k = columns.size();
            BigInteger[][] choose = binomials(k);
            BigInteger[] orders = weakOrders(choose);
            if (low == null || high == null) {
                return Size.of(orders[k]);
            }
            BigInteger inside = high.subtract(low).add(BigInteger.ONE).max(BigInteger.ZERO);
            BigInteger total = BigInteger.ZERO;
            for (int below = 0; below <= k; below++) {
                for (int above = 0; below + above <= k; above++) {
                    BigInteger sides = choose[k][below].multiply(choose[k - below][above]);
                    BigInteger ranks = orders[below].multiply(orders[above]);
                    total =
                            total.add(
                                    sides.multiply(ranks).multiply(inside.pow(k - below - above)));
                }
            }
            return Size.of(total);
        }

        private static BigInteger[][] binomials(int k) {
            BigInteger[][] choose = new BigInteger[k + 1][k + 1];
            for (int n = 0; n <= k; n++) {
                for (int r = 0; r <= n; r++) {
                    choose[n][r] =
                            r == 0 || r == n
                                    ? BigInteger.ONE
                                    : choose[n - 1][r - 1].add(choose[n - 1][r]);
                }
            }
            return choose;
        }

        /** The ways to rank n values with ties: 1, 1, 3, 13, 75 and so on. */
        private static BigInteger[] weakOrders(BigInteger[][] choose) {
            BigInteger[] orders = new BigInteger[choose.length];
            for (int n = 0; n < orders.length; n++) {
                orders[n] = n == 0 ? BigInteger.ONE : BigInteger.ZERO;
                for (int tiedFirst = 1; tiedFirst <= n; tiedFirst++) {
                    orders[n] = orders[n].add(choose[n][tiedFirst].multiply(orders[n - tiedFirst]));
                }
            }
            return orders;
        }
    }
}
