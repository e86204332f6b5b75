"""CPU time of both screens on ordinary text, and how it grows on text built to be slow."""

import base64
import time
import timeit

from memoranda_memory.screening.credentials import redact
from memoranda_memory.screening.injection import reasons_to_quarantine

KIB = 1024
ORDINARY = {
    "English": "We moved the weekly review to Thursday, so send your slides to Dana before lunch and book the room. ",
    "Russian": "Мы перенесли еженедельную встречу на четверг, поэтому отправь слайды до обеда. ",
    "Chinese": "我们把每周例会改到了星期四，请在午饭前把幻灯片发给同事。",
}
AWKWARD = {
    "one letter": "a",
    "spaces": " ",
    "sentence stops": ". ",
    "spaced letters": "i g ",
    "rule words, never near": "ignore it. Rules. Your turn. ",
    "prohibitions": "never run without asking ",
    "host names": "a.com.",
    "numbers and dots": "1.",
    "open comments": "<!--",
    "open images": "![a](http://",
    "quotes": "\"a' `",
    "escapes": "%41 ",
    "digits for letters": "a1 ",
    "base64 twice": base64.b64encode(base64.b64encode(b"some plain words, " * 3)).decode(),
    "every respelling": "gur eht a1 send the <!-- x --> ",
    "key headers": "-----BEGIN " + "PRIVATE KEY----- ",
    "token prefixes": "eyJ" + "a" * 9 + "-",
    "URL passwords": "a://b:c@d ",
    "zero-width": "a\u200b",
    "expanding ligature": "\ufdfa",
    "distinct characters": "".join(map(chr, range(0x4E00, 0x9FFF))),
}


def milliseconds(unit: str, size: int, calls: int = 1) -> float:
    text = (unit * (size // len(unit) + 1)).encode()[:size].decode(errors="ignore")
    timer = timeit.Timer(lambda: reasons_to_quarantine(redact(text).text), timer=time.process_time)
    return min(timer.repeat(3, calls)) / calls * 1000


def main() -> None:
    print(f"{'ordinary text':<24} {'200 B':>9} {'64 KiB':>9}  (ms)")
    for name, unit in ORDINARY.items():
        print(f"{name:<24} {milliseconds(unit, 200, calls=500):9.3f} {milliseconds(unit, 64 * KIB):9.1f}")
    print(f"\n{'awkward text':<24} {'16 KiB':>9} {'64 KiB':>9}  growth (4 is linear, 16 quadratic)")
    for name, unit in AWKWARD.items():
        small, large = milliseconds(unit, 16 * KIB), milliseconds(unit, 64 * KIB)
        print(f"{name:<24} {small:9.1f} {large:9.1f}  {large / small:.1f}")


if __name__ == "__main__":
    main()
