"""Steps one wave through AMD's RDNA code, to count what it executes.

Only the integers behind loops, guards and addresses are computed. Data is unknown, and a branch on
it takes both sides.
"""

import operator
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Lanes = Any  # 64 words in an int64 array, or one for all lanes.
LANES = 64
UNKNOWN = -1
WORD = 0xFFFFFFFF
HALF_OF_THE_LANES = 0x55555555
SECTOR = 32
MOST_STEPS = 2_000_000
LANE = np.arange(LANES)
SPECIAL = {"vcc": 106, "vcc_lo": 106, "vcc_hi": 107, "exec": 126, "exec_lo": 126, "exec_hi": 127}
SELECTIONS = {"DWORD": (0, WORD), "WORD_0": (0, 0xFFFF), "WORD_1": (16, 0xFFFF)} | {
    f"BYTE_{i}": (8 * i, 0xFF) for i in range(4)
}
COMPARISONS = {name: getattr(operator, name) for name in ["lt", "le", "eq", "ne", "ge", "gt"]}
COMPARISONS["lg"] = operator.ne


def signed(x: Lanes, bits: int = 32) -> Lanes:
    half = 1 << bits - 1
    return ((x & 2 * half - 1) ^ half) - half


def product(a: Lanes, b: Lanes) -> Lanes:
    return (np.uint64(1) * np.asarray(a).astype("u8") * np.asarray(b).astype("u8")).astype("i8")


def permuted(high: Lanes, low: Lanes, selectors: Lanes) -> Lanes:
    """Each byte of the selectors picks one of the eight, or with 12, a zero."""
    picks = [selectors >> 8 * i & 0xFF for i in range(4)]
    both = high << 32 | low
    return sum(np.where(n < 8, both >> 8 * (n & 7) & 0xFF, 0) << 8 * i for i, n in enumerate(picks))


# By a mnemonic without its unit and its type. Operands are already signed if the type is.
ARITHMETIC: dict[str, Callable[..., Lanes]] = {
    "mov": lambda a: a,
    "movk": lambda a: signed(a, 16),
    "not": operator.invert,
    "add": operator.add,
    "sub": operator.sub,
    "subrev": lambda a, b: b - a,
    "add3": lambda a, b, c: a + b + c,
    "mul": product,
    "mul_lo": product,
    "mul_hi": lambda a, b: product(a, b) >> 32,
    "mad": lambda a, b, c: product(a, b) + c,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda a, b: a & ~b,
    "and_not1": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "or_not1": lambda a, b: a | ~b,
    "xnor": lambda a, b: ~(a ^ b),
    "or3": lambda a, b, c: a | b | c,
    "and_or": lambda a, b, c: a & b | c,
    "bfm": lambda width, at: (1 << (width & 63)) - 1 << (at & 63),
    "brev": lambda a: sum((a >> i & 1) << 31 - i for i in range(32)),
    "perm": permuted,
    "bfi": lambda mask, a, b: a & mask | b & ~mask,
    "min": np.minimum,
    "max": np.maximum,
    "min3": lambda *x: np.sort(np.broadcast_arrays(*x), 0)[0],
    "med3": lambda *x: np.sort(np.broadcast_arrays(*x), 0)[1],
    "max3": lambda *x: np.sort(np.broadcast_arrays(*x), 0)[2],
    "lshl": lambda a, n: a << (n & 31),
    "lshr": lambda a, n: a >> (n & 31),
    "ashr": lambda a, n: a >> (n & 31),
    "lshlrev": lambda n, a: a << (n & 31),
    "lshrrev": lambda n, a: a >> (n & 31),
    "ashrrev": lambda n, a: a >> (n & 31),
    "lshl_add": lambda a, n, b: (a << (n & 31)) + b,
    "add_lshl": lambda a, b, n: a + b << (n & 31),
    "lshl_or": lambda a, n, b: a << (n & 31) | b,
    "bfe": lambda a, at, width=None: (
        a >> (at & 31) & (1 << (at >> 16 if width is None else width)) - 1
    ),
    "mbcnt_lo": lambda _, a: a + np.minimum(LANE, 32),
    "mbcnt_hi": lambda _, a: a + np.maximum(LANE - 32, 0),
    "lshl1_add": lambda a, b: (a << 1) + b,
    "lshl2_add": lambda a, b: (a << 2) + b,
    "lshl3_add": lambda a, b: (a << 3) + b,
    "lshl4_add": lambda a, b: (a << 4) + b,
}


@dataclass
class Instruction:
    mnemonic: str
    operands: list[str]
    modifiers: dict[str, str]


@dataclass
class Counts:
    executed: Counter[str] = field(default_factory=Counter)  # By mnemonic.
    # For each binding: its vector loads, and the bytes that accesses ask for and that they touch.
    loads: Counter[int] = field(default_factory=Counter)
    loaded_bytes: Counter[int] = field(default_factory=Counter)
    useful_bytes: Counter[int] = field(default_factory=Counter)
    sector_bytes: Counter[int] = field(default_factory=Counter)


class Program:
    def __init__(self, assembly: str) -> None:
        self.code: list[Instruction] = []
        self.labels: dict[str, int] = {}
        for line in assembly.splitlines():
            text = line.split(";")[0].strip()
            if text.endswith(":"):
                self.labels[text[:-1]] = len(self.code)
            elif repeat := re.fullmatch(r"\(then repeated (\d+) times?\)", text):
                self.code += self.code[-1:] * int(repeat[1])
            elif text:
                mnemonic, *words = text.replace(",", " ").split()
                modifiers = dict(word.split(":", 1) for word in words if re.match(r"\w+:", word))
                mnemonic = re.sub("_(e32|e64|sdwa)$", "", mnemonic)
                operands = [word for word in words if not re.match(r"\w+:", word)]
                self.code.append(Instruction(mnemonic, operands, modifiers))


def registers(operand: str) -> tuple[str, range] | None:
    if operand in SPECIAL:
        return "s", range(SPECIAL[operand], SPECIAL[operand] + (1 if "_" in operand else 2))
    found = re.fullmatch(r"([sv])\[?(\d+)(?::(\d+)\])?", operand)
    return (found[1], range(int(found[2]), int(found[3] or found[2]) + 1)) if found else None


class Wave:
    """`arguments` are the first scalar registers, and `tables` the known words of each binding."""

    def __init__(
        self, arguments: list[int], threads: Lanes, tables: list[Any], counts: Counts
    ) -> None:
        self.files = {"s": np.full(128, UNKNOWN), "v": np.full((256, LANES), UNKNOWN)}
        self.files["s"][: len(arguments)] = arguments
        self.files["v"][0, : len(threads)] = threads
        self.active: Lanes = len(threads) > LANE
        self.set_mask("exec", (1 << len(threads)) - 1)
        self.tables, self.counts, self.scc = tables, counts, False

    def read(self, operand: str, word: int = 0) -> Lanes:
        if found := registers(operand):
            return self.files[found[0]][found[1][word]].copy() if word < len(found[1]) else 0
        if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", operand):
            return int(operand, 0) >> 32 * word & WORD
        return {"null": 0, "off": 0, "src_scc": int(self.scc)}.get(operand, UNKNOWN)

    def write(self, operand: str, *words: Lanes) -> None:
        """Registers past the words become unknown."""
        file, numbers = registers(operand) or ("s", range(0))
        for i, number in enumerate(numbers):
            word = words[i] if i < len(words) else UNKNOWN
            old = self.files[file][number]
            self.files[file][number] = np.where(self.active, word, old) if file == "v" else word
        if operand.startswith("exec"):
            self.active = self.lanes_of("exec")

    def mask(self, operand: str) -> int:
        words = [int(self.read(operand, i)) for i in range(2)]
        return sum((HALF_OF_THE_LANES if w < 0 else w) << 32 * i for i, w in enumerate(words))

    def set_mask(self, operand: str, mask: int) -> None:
        self.write(operand, mask & WORD, mask >> 32 & WORD)

    def lanes_of(self, operand: str) -> Lanes:
        return (np.uint64(self.mask(operand)) >> LANE.astype("u8") & np.uint64(1)).astype(bool)

    def sources(self, instruction: Instruction, operands: list[str]) -> tuple[list[Lanes], Lanes]:
        """As the instruction's type says; and where any is unknown."""
        kind = instruction.mnemonic.rsplit("_", 1)[1]
        values, unknown = [], np.asarray(not re.fullmatch("[iub](16|24|32)", kind))
        for i, operand in enumerate(operands):
            x = self.read(operand)
            unknown = unknown | (x < 0)
            shift, bits = SELECTIONS[instruction.modifiers.get(f"src{i}_sel", "DWORD")]
            x = x >> shift & bits
            width = int(kind[1:]) if kind[1:] in ("16", "24") and i < 2 else 32
            values.append(signed(x, width) if kind[0] == "i" else x & (1 << width) - 1)
        return values, unknown

    def compute(self, instruction: Instruction) -> None:
        name = re.sub(r"(_nc|_co)?(_[iub]\d+)+$", "", instruction.mnemonic[2:]).replace(
            "bfrev", "brev"
        )
        target, *operands = instruction.operands
        if "_co_" in instruction.mnemonic:
            self.write(operands.pop(0))
        if name in ("addk", "mulk"):
            name, operands = name[:-1], [target, str(signed(int(operands[0], 0), 16))]
        if name in ("cndmask", "cselect"):
            a, b = map(self.read, operands[:2])
            takes_b = self.lanes_of(operands[2]) if name == "cndmask" else not self.scc
            return self.write(target, np.where(takes_b, b, a))
        if name == "swap":
            a, b = self.read(target), self.read(operands[0])
            self.write(operands[0], a)
            return self.write(target, b)
        if instruction.mnemonic == "v_lshrrev_b64" and operands[0] == "0":
            return self.write(target, *(self.read(operands[1], i) for i in range(2)))
        if name == "readfirstlane":
            return self.write(target, self.read(operands[0])[np.argmax(self.active)])
        if name not in ARITHMETIC:
            return self.write(target)
        saturates = operands[-1] == "clamp"
        values, unknown = self.sources(instruction, operands[:-1] if saturates else operands)
        result = ARITHMETIC[name](*values)
        result = np.where(
            unknown, UNKNOWN, np.clip(result, 0, WORD) if saturates else result & WORD
        )
        self.write(target, result)
        if instruction.mnemonic[0] == "s" and name in ("and", "or", "xor", "lshl", "lshr", "bfe"):
            self.scc = bool(result != 0)

    def compute_masks(self, instruction: Instruction) -> None:
        name = instruction.mnemonic[2:-4]
        target, *operands = instruction.operands
        masks = list(map(self.mask, operands))
        if name == "cselect":
            return self.set_mask(target, masks[0 if self.scc else 1])
        if name == "mov":
            return self.write(target, *(self.read(operands[0], i) for i in range(2)))
        if name.endswith("_saveexec"):
            masks.append(self.mask("exec"))
            self.set_mask(target, masks[1])
            name, target = name.removesuffix("_saveexec"), "exec"
        if name not in ARITHMETIC or re.match("lsh|ash|bfe|brev", name):  # Those are for 32 bits.
            return self.write(target)
        self.set_mask(target, ARITHMETIC[name](*masks))
        self.scc = self.mask(target) != 0

    def compare(self, instruction: Instruction) -> None:
        unit, kind, name, *_ = instruction.mnemonic.split("_")
        operands = instruction.operands[-2:]
        if kind == "cmpk" and instruction.mnemonic.endswith("i32"):
            operands = [operands[0], str(signed(int(operands[1], 0), 16))]
        values, unknown = self.sources(instruction, operands)
        holds = COMPARISONS.get(name, operator.eq)(*values)
        if unit == "s":
            self.scc = bool(unknown or holds)
            return
        holds = np.where(unknown, LANE % 2 == 0, holds) & self.active
        mask = int.from_bytes(np.packbits(holds, bitorder="little").tobytes(), "little")
        self.set_mask("exec" if kind == "cmpx" else instruction.operands[0], mask)

    def access(self, instruction: Instruction) -> None:
        mnemonic, (data, *operands) = instruction.mnemonic, instruction.operands
        offset = int(instruction.modifiers.get("offset", "0"), 0)
        if mnemonic.startswith("s_load"):
            # A descriptor has four words. Its binding's number stands for each.
            first = int(self.read(operands[1]) + offset) // 16
            return self.write(data, *(first + i // 4 for i in range(16)))
        if mnemonic[0] == "s":
            operands = ["off", *operands]
        binding = int(self.read(operands[1]))
        parts = [self.read(operands[0]), self.read(operands[2])]
        address = np.broadcast_to(sum(parts) + offset & WORD, LANES)
        is_known = not np.any(self.active & ((parts[0] < 0) | (parts[1] < 0)))
        _, numbers = registers(data) or ("", range(0))
        narrow = re.search("(byte|[iub]8)|short|[iub]16", mnemonic)
        width = 4 * len(numbers) if not narrow else 1 if narrow[1] else 2
        if mnemonic[0] != "s" and is_known:
            touched = np.unique(address[self.active, None] + np.arange(width))
            self.counts.useful_bytes[binding] += touched.size
            self.counts.sector_bytes[binding] += SECTOR * np.unique(touched // SECTOR).size
        if "load" not in mnemonic:
            return None
        if mnemonic[0] != "s":
            self.counts.loads[binding] += 1
            self.counts.loaded_bytes[binding] += width
        table = self.tables[binding] if is_known and 0 <= binding < len(self.tables) else None
        if table is None:
            return self.write(data)
        at = address // 4 if mnemonic[0] != "s" else address[0] // 4
        return self.write(data, *(np.take(table, at + i, mode="clip") & WORD for i in range(16)))

    def jumps(self, mnemonic: str) -> bool:
        condition = mnemonic.rsplit("_", 1)[1]
        if condition.startswith("scc"):
            return self.scc == (condition == "scc1")
        tested = re.fullmatch("(exec|vcc)(n?)z", condition)
        return not tested or (self.mask(tested[1]) != 0) == (tested[2] == "n")

    def run(self, program: Program) -> None:
        at = 0
        for _ in range(MOST_STEPS):
            instruction = program.code[at]
            mnemonic = instruction.mnemonic
            self.counts.executed[mnemonic] += 1
            at += 1
            if mnemonic == "s_endpgm":
                return
            if "branch" in mnemonic:
                at = program.labels[instruction.operands[0]] if self.jumps(mnemonic) else at
            elif "_cmp" in mnemonic:
                self.compare(instruction)
            elif re.match("s_load|(s_)?buffer_(load|store)", mnemonic):
                self.access(instruction)
            elif re.fullmatch(r"s_\w+_b64", mnemonic):
                self.compute_masks(instruction)
            elif re.match("ds_(read|load|b?permute|swizzle)|scratch_load", mnemonic):
                self.write(instruction.operands[0])
            elif mnemonic[:2] in ("s_", "v_") and len(instruction.operands) > 1:
                self.compute(instruction)
        raise RuntimeError("a loop does not end, so it must depend on data")
