"""LZF, the compression of PCD files."""

from sensors.arrays import Array
from sensors.compiling import njit


@njit(cache=True, nogil=True)
def inflate(packed: Array, output: Array) -> int:
    """Fill `output`, and give the number of bytes written; -1 where the data point outside either array."""
    read = written = 0
    while read < len(packed):
        control = int(packed[read])
        read += 1
        if control < 32:
            length = control + 1
            if read + length > len(packed) or written + length > len(output):
                return -1
            for step in range(length):
                output[written + step] = packed[read + step]
            read += length
        else:
            length = (control >> 5) + 2
            if length == 9 and read < len(packed):
                length += int(packed[read])
                read += 1
            if read >= len(packed):
                return -1
            start = written - ((control & 31) << 8) - int(packed[read]) - 1
            read += 1
            if start < 0 or written + length > len(output):
                return -1
            for step in range(length):
                output[written + step] = output[start + step]
        written += length
    return written
