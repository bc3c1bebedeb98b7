// Makes classes, has them compiled and has them unloaded, so that their addresses are used again.
// even() calls only those with an even number, and odd() the others.
// A class runs, and its number is printed, until the file "wanted" has more bytes than that number.
// Usage: java Churn CLASSES
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

public class Churn {
    public static class Made0000000 implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 1000; i++) x = (x ^ (x >>> 7)) * 31 + i;
            return x;
        }
    }

    static class Loader extends ClassLoader {
        LongUnaryOperator make(String template, int number) throws Exception {
            var text = template.replace("Made0000000", String.format("Made%07d", number));
            var bytes = text.getBytes(StandardCharsets.ISO_8859_1);
            var made = defineClass(null, bytes, 0, bytes.length);
            return (LongUnaryOperator) made.getConstructor().newInstance();
        }
    }

    static long even(LongUnaryOperator made, long x) {
        for (int i = 0; i < 40000; i++) x = made.applyAsLong(x);
        return x;
    }

    static long odd(LongUnaryOperator made, long x) {
        for (int i = 0; i < 40000; i++) x = made.applyAsLong(x);
        return x;
    }

    public static void main(String[] args) throws Exception {
        var bytes = Churn.class.getResourceAsStream("Churn$Made0000000.class").readAllBytes();
        var template = new String(bytes, StandardCharsets.ISO_8859_1);
        long x = 1;
        for (int number = 1; number <= Integer.parseInt(args[0]); number++) {
            var made = new Loader().make(template, number);
            do {
                x = number % 2 == 0 ? even(made, x) : odd(made, x);
                System.out.println(number);
            } while (new File("wanted").length() <= number);
            made = null;
            System.gc();
        }
        System.out.println(x);
    }
}
