"""What jdbg teaches the debugger about containers. It runs there, with Python 3.6 or later."""

import glob
import itertools
import re
import struct
import sys
from typing import Any, Callable, Iterator, List, NamedTuple, Optional, Tuple

import gdb
import gdb.xmethod

# gdb's own are typed too loosely to be of use.
Value = Any
Type = Any

CV_TYPES = ["unsigned char", "signed char", "unsigned short", "short", "int", "float", "double"]
CV_NAMES = ["uint8", "int8", "uint16", "int16", "int32", "float32", "float64", "float16"]
HALVES = {"__half": "__x", "__nv_bfloat16": "__x", "Eigen::half": "x", "c10::Half": "x",
          "c10::BFloat16": "x", "cv::float16_t": "w", "cv::hfloat": "h"}
THRUST = r"thrust::(?:\w+::)*(device_vector|host_vector|vector_base)<"
MAPS = r"std::(?:__\w+::)?(?:unordered_)?map<"
DEQUE = r"std::deque<.*>"
MAX_SHOWN = 200
NO_PRINTER = "It has no printer."
NESTED = "Its elements are containers, with their own memory. Name one of them, as in v[0]."
ON_GPU = "That is in the GPU's memory, which this debugger cannot read."


def last_name(name: str) -> str:
    depth = start = 0
    for mark in re.finditer(r"[<>()]|::", name):
        depth += (mark.group() in "<(") - (mark.group() in ">)")
        if depth == 0 and mark.group() == "::":
            start = mark.end()
    return name[start:]


def scope_of(name: str) -> str:
    return name[:-len(last_name(name))]


def lookup_type(name: str, block: Any = None, lookup: Any = gdb.lookup_type) -> Type:
    """cuda-gdb files a type under its last name alone, and libstdc++'s printers ask for all."""
    try:
        return lookup(name) if block is None else lookup(name, block)
    except gdb.error:
        if name == "std::size_t":
            return lookup("unsigned long")
        # All containers have one of that last name. A map's is that of its tree.
        if re.fullmatch(r"std::(?:multi)?map<.*>::value_type", name):
            tree = lookup_type(scope_of(name)[:-2])["_M_t"]
            return tree.type.strip_typedefs().template_argument(1)
        found = lookup(last_name(name))
        if scope_of(str(found)).replace(" ", "") != scope_of(name).replace(" ", ""):
            raise
        return found


def evaluate(expression: str, pointer: Value) -> Value:
    """gdb has no other way to repeat a value, and to keep the memory that it is in."""
    gdb.set_convenience_variable("_jdbg_data", pointer)
    return gdb.parse_and_eval(expression.replace("$", "$_jdbg_data"))


def class_name(kind: Type) -> str:
    return kind.strip_typedefs().tag or ""


def referent(value: Value) -> Value:
    is_reference = value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
    return value.referenced_value() if is_reference else value


def on_gpu(pointer: Value) -> Optional[Value]:
    """Read as the CPU's, the GPU's memory gives zeros. None if this debugger cannot read it."""
    element = pointer.type.strip_typedefs().target().strip_typedefs().unqualified()
    for name in (str(element), last_name(str(element))):
        try:
            cast = gdb.parse_and_eval("(@global %s*) %d" % (name, int(pointer)))
        except gdb.error:
            continue
        if str(cast.type.target()).endswith(str(element)):
            return cast
    return None


def format_half(bits: int, is_bfloat: bool = False) -> str:
    if is_bfloat:
        return "%.4g" % struct.unpack("<f", struct.pack("<I", bits << 16))[0]
    return "%.5g" % struct.unpack("<e", struct.pack("<H", bits))[0]


class Layout(NamedTuple):
    """A container whose elements lie in one piece of memory."""

    title: str
    data: Optional[Value]
    shape: List[int]
    # In elements.
    strides: List[int]
    # NumPy's, where the pointer's own type does not tell.
    numbers: str = ""

    def item(self, index: int) -> Value:
        if self.data is None:
            raise gdb.GdbError(ON_GPU)
        if not 0 <= index < self.shape[0]:
            raise gdb.GdbError("The index %d is outside the size %d." % (index, self.shape[0]))
        first = self.data + index * self.strides[0]
        if self.numbers == "float16":
            return gdb.parse_and_eval(self.format(first, 1, [sys.maxsize]))
        if len(self.shape) == 1:
            return first.dereference()
        if self.strides[-1] != 1:
            steps = range(0, self.shape[1] * self.strides[1], self.strides[1])
            return evaluate("{%s}" % ",".join("*($+%d)" % step for step in steps), first)
        element = first.type.strip_typedefs().target()
        if element.sizeof == 1 and "@" not in str(element):
            # gdb shows an array of bytes as a string, but not a vector of them.
            first = first.cast(element.vector(self.shape[-1] - 1).pointer())
            return evaluate("*$" + "".join("@%d" % size for size in self.shape[-2:0:-1]), first)
        return evaluate("*$" + "".join("@%d" % size for size in self.shape[:0:-1]), first)

    def format(self, first: Value, axis: int, budget: List[int]) -> str:
        if axis == len(self.shape):
            budget[0] -= 1
            value = first.dereference()
            if self.numbers == "float16":
                return format_half(int(value))
            kind = value.type.strip_typedefs()
            is_byte = kind.sizeof == 1 and kind.code == gdb.TYPE_CODE_INT
            return str(int(value) if is_byte else value)
        parts = []
        for index in range(self.shape[axis]):
            if budget[0] <= 0:
                parts.append("...")
                break
            parts.append(self.format(first + index * self.strides[axis], axis + 1, budget))
        return "{%s}" % ", ".join(parts)

    def to_string(self) -> str:
        sizes = " x ".join(map(str, self.shape))
        head = "%s of %s%s" % (self.title, "length " if len(self.shape) == 1 else "", sizes)
        head = (head + " " + self.numbers).strip()
        if 0 in self.shape:
            return head
        if self.data is None:
            return head + ", in the GPU's memory"
        limit: Any = gdb.parameter("print elements") or sys.maxsize
        # A frame's variables are read at each stop.
        budget = [limit if limit != MAX_SHOWN else MAX_SHOWN // 4]
        try:
            elements = self.format(self.data, 0, budget)
        except gdb.error as error:
            elements = "<%s>" % error
        return head + " = " + elements if self.title else elements


def eigen_layout(value: Value, name: str) -> Layout:
    rows, columns, options = [int(number) for number in re.findall(r"-?\d+", name)[-5:-2]]
    is_small = 0 < rows <= 4 and 0 < columns <= 4
    is_vector = 1 in (rows, columns)
    storage = value["m_storage"]
    rows = int(storage["m_rows"]) if rows < 0 else rows
    columns = int(storage["m_cols"]) if columns < 0 else columns
    data = storage["m_data"]
    if data.type.strip_typedefs().code != gdb.TYPE_CODE_PTR:
        data = data["array"][0].address
        if data is None:
            raise gdb.error("it is in registers")
    title = "" if is_small else name[:name.index("<")]
    if is_vector:
        return Layout(title, data, [rows * columns], [1])
    return Layout(title, data, [rows, columns], [columns, 1] if options & 1 else [1, rows])


def opencv_layout(value: Value, name: str) -> Layout:
    flags = int(value["flags"])
    depth, channels = flags & 7, (flags >> 3 & 511) + 1
    element = gdb.lookup_type((CV_TYPES + ["unsigned short"])[depth])
    data = value["data"].cast(element.pointer())
    shape = [int(value["rows"]), int(value["cols"])]
    if name == "cv::cuda::GpuMat":
        data, steps = on_gpu(data), [int(value["step"]), channels * element.sizeof]
    else:
        axes = range(min(max(int(value["dims"]), 2), 32))
        shape = shape if len(axes) == 2 else [int(value["size"]["p"][axis]) for axis in axes]
        steps = [int(value["step"]["p"][axis]) for axis in axes]
    strides = [step // element.sizeof for step in steps]
    if channels > 1:
        shape, strides = shape + [channels], strides + [1]
    return Layout(name.partition("<")[0], data, shape, strides, CV_NAMES[depth])


def thrust_layout(value: Value, kind: str) -> Layout:
    data = value["m_storage"]["m_begin"]["m_iterator"]
    # The device's pointers are wrapped once more.
    if data.type.strip_typedefs().code != gdb.TYPE_CODE_PTR:
        data = on_gpu(data["m_iterator"])
    return Layout("thrust::" + kind, data, [int(value["m_size"])], [1])


def layout_maker(name: str) -> Optional[Callable[[Value], Layout]]:
    if re.fullmatch(r"Eigen::(?:Matrix|Array)<.*>", name):
        return lambda value: eigen_layout(value, name)
    if re.fullmatch(r"cv::Mat|cv::Mat_<.*>|cv::cuda::GpuMat", name):
        return lambda value: opencv_layout(value, name)
    thrust = re.match(THRUST, name)
    if thrust and name.endswith(">"):
        kind = thrust.group(1)
        return lambda value: thrust_layout(value, kind)
    return None


def layout_of(value: Value) -> Optional[Layout]:
    make = layout_maker(class_name(value.type))
    try:
        return make(value) if make else None
    except gdb.error:
        # It is not built yet, or is of a version with other members.
        return None


class Text:
    def __init__(self, to_string: Callable[[], str]) -> None:
        self.to_string = to_string


def describe_variant(value: Value) -> str:
    """libstdc++'s own shows it as empty where cuda-gdb cannot find an alternative's type."""
    index, rest = int(value["_M_index"]), value["_M_u"]
    try:
        for _ in range(index):
            rest = rest["_M_rest"]
        first = rest["_M_first"]
    except gdb.error:
        return "std::variant [no contained value]"
    held = first["_M_storage"]
    if class_name(held.type).startswith("__gnu_cxx::__aligned_membuf<"):
        held = held.address.cast(held.type.strip_typedefs().template_argument(0).pointer())[0]
    return "std::variant [index %d] = {%s}" % (index, held)


def lacks_alternative(value: Value) -> bool:
    try:
        for index in range(int(value["_M_index"]) + 1):
            value.type.strip_typedefs().template_argument(index)
    except RuntimeError:
        return True
    return False


def find_printer(value: Value) -> Optional[Text]:
    name = class_name(value.type)
    if name in HALVES:
        return Text(lambda: format_half(int(value[HALVES[name]]), "bfloat" in name.lower()))
    if re.fullmatch(r"Eigen::Quaternion<[^<>]*>", name):
        parts = value["m_coeffs"]["m_storage"]["m_data"]["array"]
        return Text(lambda: "{x = %s, y = %s, z = %s, w = %s}" % tuple(parts[i] for i in range(4)))
    if re.fullmatch(r"std::variant<.*>", name) and lacks_alternative(value):
        return Text(lambda: describe_variant(value))
    layout = layout_of(value)
    return Text(layout.to_string) if layout else None


def elements_of(value: Value) -> Optional[Iterator[Tuple[str, Value]]]:
    """By the value's printer. A map's are named by their keys."""
    printer: Any = gdb.default_visualizer(value)
    if not hasattr(printer, "children"):
        return None
    children: Iterator[Tuple[str, Value]] = iter(printer.children())
    if hasattr(printer, "display_hint") and printer.display_hint() == "map":
        return (("[%s]" % key[1], item[1]) for key, item in zip(children, children))
    return children


def find_by_position(container: Value, position: Value) -> Value:
    elements = (elements_of(container) or ()) if position >= 0 else ()
    for _, item in itertools.islice(elements, max(int(position), 0), None):
        return item
    raise gdb.GdbError("It has no element %s." % position)


class Element(gdb.Function):
    """$_element(CONTAINER, N) is its element at position N. For a map, that is the value."""

    def invoke(self, *arguments: Value) -> Value:
        container, position = arguments
        return find_by_position(referent(container), position)


class Index(gdb.xmethod.XMethodWorker):
    """An operator that the program may have inlined, and that in a map would insert."""

    def __init__(self, index: Type, find: Callable[[Value, Value], Value]) -> None:
        self.index, self.find = index, find

    def get_arg_types(self) -> Any:
        return self.index

    def get_result_type(self, *arguments: Value) -> Any:
        return self(*arguments).type

    def __call__(self, *arguments: Value) -> Value:
        return self.find(arguments[0].dereference(), referent(arguments[1]))


class Size(gdb.xmethod.XMethodWorker):
    def get_arg_types(self) -> Any:
        return None

    def get_result_type(self, *arguments: Value) -> Any:
        return gdb.lookup_type("long")

    def __call__(self, *arguments: Value) -> Value:
        deque = arguments[0].dereference()["_M_impl"]
        first, last = deque["_M_start"], deque["_M_finish"]
        whole = (last["_M_node"] - first["_M_node"]) * (first["_M_last"] - first["_M_first"])
        return whole + (last["_M_cur"] - last["_M_first"]) - (first["_M_cur"] - first["_M_first"])


def find_in_layout(value: Value, index: Value) -> Value:
    layout = layout_of(value)
    if layout is None:
        raise gdb.GdbError("Its members cannot be read.")
    return layout.item(int(index))


def find_in_map(value: Value, key: Value) -> Value:
    key_type = value.type.strip_typedefs().template_argument(0).strip_typedefs()
    if key_type.code != gdb.TYPE_CODE_STRUCT:
        key = key.cast(key_type)
    wanted = "[%s]" % re.sub(r"^0x\w+ (?=\")", "", str(key))
    for name, item in elements_of(value) or ():
        if name == wanted:
            return item
    raise gdb.GdbError("The map has no key %s." % wanted[1:-1])


class Indexing(gdb.xmethod.XMethodMatcher):
    def match(self, class_type: Type, method_name: str) -> Any:
        name = class_name(class_type)
        if method_name in ("operator[]", "at") and re.match(MAPS, name) and name.endswith(">"):
            keys = [class_type.template_argument(0), gdb.lookup_type("char").const().pointer()]
            return [Index(key, find_in_map) for key in keys]
        if method_name in ("operator[]", "at") and re.fullmatch(DEQUE, name):
            return Index(gdb.lookup_type("long"), find_by_position)
        if method_name == "size" and re.fullmatch(DEQUE, name):
            return Size()
        if method_name == "operator[]" and layout_maker(name):
            return Index(gdb.lookup_type("long"), find_in_layout)
        return None


def write_row(*fields: object) -> None:
    gdb.write("\t".join(re.sub(r"\s*[\t\n]\s*", " ", str(field)) for field in fields) + "\n")


def standard_layout(value: Value) -> Optional[Layout]:
    name = class_name(value.type)
    if re.fullmatch(r"std::array<.*>", name):
        first = value["_M_elems"][0]
        return Layout("", first.address, [value.type.sizeof // first.type.sizeof], [1])
    if re.fullmatch(r"std::vector<(?!bool,).*>", name):
        first = value["_M_impl"]["_M_start"]
        return Layout("", first, [int(value["_M_impl"]["_M_finish"] - first)], [1])
    return None


def describe(read: Callable[[], Value]) -> Tuple[object, str]:
    try:
        item = read()
        return getattr(item, "type", ""), str(item).lower() if isinstance(item, bool) else str(item)
    except (gdb.error, UnicodeError) as error:
        return "", "<%s>" % error


class ListElements(gdb.Command):
    """jdbg-elements START COUNT EXPRESSION: rows of name, type, value, and whether [] finds it."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        start, count, expression = argument.split(None, 2)
        first, end = int(start), int(start) + int(count)
        value = referent(gdb.parse_and_eval(expression))
        layout = layout_of(value) or standard_layout(value)
        if layout is None:
            elements = elements_of(value)
            if elements is None:
                raise gdb.GdbError(NO_PRINTER)
            for name, item in itertools.islice(elements, first, end):
                write_row(name, *describe(lambda: item), 0)
            return
        item_at = layout.item
        for index in range(first, min(end, layout.shape[0])):
            # A whole row may be long, and is slow to gather. So it only has the first row's type.
            if index == first or len(layout.shape) == 1:
                kind, text = describe(lambda: item_at(index))
            if kind and (layout.numbers or len(layout.shape) > 1) and layout.data is not None:
                text = layout.format(layout.data + index * layout.strides[0], 1, [MAX_SHOWN // 8])
            write_row("[%d]" % index, kind, text, 1)


class DescribeLayout(gdb.Command):
    """jdbg-layout EXPRESSION: sets $_jdbg_data, and prints its type, sizes and strides in bytes."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        value = referent(gdb.parse_and_eval(argument))
        layout = layout_of(value) or standard_layout(value)
        if layout is None:
            raise gdb.GdbError(NO_PRINTER)
        if layout.data is None:
            raise gdb.GdbError(ON_GPU)
        element = layout.data.type.strip_typedefs().target()
        if re.match(r"std::(?:vector|deque)<|cv::Mat$", class_name(element)):
            raise gdb.GdbError(NESTED)
        size = int(evaluate("sizeof *$", layout.data))
        write_row(layout.numbers, " ".join(map(str, layout.shape)),
                  " ".join(str(stride * size) for stride in layout.strides))


def disable_wrong_methods(owner: Any) -> None:
    """libstdc++'s own give a deque a wrong size and wrong elements."""
    for matcher in owner.xmethods:
        if matcher.name == "libstdc++::deque":
            matcher.enabled = False


def register() -> None:
    gdb.lookup_type = lookup_type
    gdb.pretty_printers.append(find_printer)  # type: ignore
    gdb.xmethod.register_xmethod_matcher(None, Indexing("jdbg"), True)  # type: ignore
    Element("_element")
    ListElements("jdbg-elements", gdb.COMMAND_NONE)
    DescribeLayout("jdbg-layout", gdb.COMMAND_NONE)
    # gdb would load them only with the board's own libstdc++.so, and cuda-gdb never does.
    sys.path += sorted(glob.glob("/usr/share/gcc*/python"), reverse=True)
    from libstdcxx.v6 import register_libstdcxx_printers  # type: ignore
    register_libstdcxx_printers(None)
    gdb.pretty_printers.sort(key=lambda printer: printer is not find_printer)  # type: ignore
    disable_wrong_methods(gdb)
    gdb.events.new_objfile.connect(lambda event: disable_wrong_methods(event.new_objfile))


register()
