package io.keelson.engine.store.extent;

import io.keelson.engine.block.Encoding;
import java.util.Arrays;
import java.util.BitSet;

/// Who uses each chunk-sized slot of the data file. Map pages, WAL segments and reads in flight hold references.
///
/// A slot that loses its last reference is not reused until a checkpoint that no longer names it is durable.
public final class Slots {
    public static final int NONE = -1;

    private int[] references = new int[0];
    private final BitSet taken = new BitSet();
    private BitSet released = new BitSet();

    /// Free slots that still take up disk space. Overwriting one is faster than filling a hole.
    private final BitSet unpunched = new BitSet();

    private final BitSet loosened = new BitSet();
    private int lowestFree;
    private long end = Integer.MAX_VALUE;

    /// While a store opens, a slot past the end of its files is damage, and must not size the tables.
    public void allowBelow(long slots) {
        end = slots;
    }

    public int allocate() {
        lowestFree = taken.nextClearBit(lowestFree);
        retain(lowestFree);
        return lowestFree;
    }

    public int[] allocate(int count) {
        int[] slots = new int[count];
        Arrays.setAll(slots, _ -> allocate());
        return slots;
    }

    public void retain(int slot) {
        if (slot >= references.length) {
            Encoding.require(slot < end, "a slot lies past the end of the data");
            references = Arrays.copyOf(references, slot + slot / 2 + 16);
        }
        if (references[slot]++ == 0) {
            taken.set(slot);
            unpunched.clear(slot);
        }
    }

    public void release(int slot) {
        if (--references[slot] == 0) {
            released.set(slot);
        }
    }

    boolean shared(int slot) {
        return references[slot] > (loosened.get(slot) ? 2 : 1);
    }

    /// Lets a slot that the WAL pins be overwritten in place. It is still not reused, since replay may map it again.
    public void loosenPin(int slot) {
        loosened.set(slot);
    }

    public void releasePin(int slot) {
        loosened.clear(slot);
        release(slot);
    }

    /// After a restart, any free slot inside the file may hold space.
    public void assumeUnpunchedBelow(int end) {
        unpunched.set(0, end);
        unpunched.andNot(taken);
    }

    /// The slots that a checkpoint starting now will free.
    public BitSet takeReleased() {
        BitSet result = released;
        released = new BitSet();
        return result;
    }

    /// Takes the free slots that hold space, beyond the `kept` lowest, out of use until they are freed as punched.
    public BitSet takeUnpunched(long kept) {
        var surplus = new BitSet();
        unpunched.stream().skip(kept).forEach(surplus::set);
        unpunched.andNot(surplus);
        taken.or(surplus);
        return surplus;
    }

    public void free(BitSet slots, boolean punched) {
        taken.andNot(slots);
        if (!punched) {
            unpunched.or(slots);
        }
        lowestFree = 0;
    }

    public boolean holdsFreeSpace() {
        return !released.isEmpty() || !unpunched.isEmpty();
    }
}
