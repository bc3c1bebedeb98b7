// The native half of Bridge.java.
#include <jni.h>

__attribute__((noinline)) static unsigned long in_c(unsigned long x) {
    for (int i = 0; i < 100000; i++) x = (x ^ (x >> 7)) * 31 + i;
    return x;
}

JNIEXPORT jlong JNICALL Java_Bridge_across(JNIEnv *env, jclass bridge, jlong x) {
    jmethodID back = (*env)->GetStaticMethodID(env, bridge, "back", "(J)J");
    return (*env)->CallStaticLongMethod(env, bridge, back, (jlong)in_c(x)) + 1;
}
