package io.keelson.engine.store.extent;

import io.netty.buffer.ByteBuf;

/// Where in the [MapFile] a page lies.
///
/// @param index which page of its map it is
public record PageAddress(int index, int location, int checksum) {
    public static void write(ByteBuf out, PageAddress address) {
        out.writeInt(address.index).writeInt(address.location).writeInt(address.checksum);
    }

    public static PageAddress read(ByteBuf in) {
        return new PageAddress(in.readInt(), in.readInt(), in.readInt());
    }
}
