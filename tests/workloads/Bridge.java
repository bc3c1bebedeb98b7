// Java calls C, which burns CPU and calls Java again. Usage: java Bridge LIBRARY ROUNDS
public class Bridge {
    static native long across(long x);

    static long back(long x) {
        for (int i = 0; i < 100000; i++) x = (x ^ (x >>> 7)) * 31 + i;
        return x;
    }

    public static void main(String[] args) {
        System.load(args[0]);
        long x = 1;
        for (int round = Integer.parseInt(args[1]); round > 0; round--) x = across(x);
        System.out.println(x);
    }
}
