// Prints the nanoseconds that each round of Split's work takes. Usage: java Paced SECONDS
public class Paced {
    public static void main(String[] args) {
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9), x = 1;
        for (long start; (start = System.nanoTime()) < end; ) {
            for (int i = 0; i < 50; i++) x = Split.descend(x);
            System.out.println(System.nanoTime() - start);
        }
        System.err.println(x);
    }
}
