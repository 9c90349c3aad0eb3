#include "weights/pickle.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

namespace striate::data {
namespace {

using enum Pickled::Kind;

/// Named as in Python's pickletools.
enum class Opcode : unsigned char {
    mark = '(',
    empty_tuple = ')',
    stop = '.',
    pop = '0',
    pop_mark = '1',
    binbytes = 'B',
    short_binbytes = 'C',
    binfloat = 'G',
    binint = 'J',
    binint1 = 'K',
    binint2 = 'M',
    none = 'N',
    binpersid = 'Q',
    reduce = 'R',
    binstring = 'T',
    short_binstring = 'U',
    binunicode = 'X',
    empty_list = ']',
    append = 'a',
    build = 'b',
    global = 'c',
    appends = 'e',
    binget = 'h',
    long_binget = 'j',
    binput = 'q',
    long_binput = 'r',
    setitem = 's',
    tuple = 't',
    setitems = 'u',
    empty_dict = '}',
    proto = 0x80,
    newobj = 0x81,
    tuple1 = 0x85,
    tuple2 = 0x86,
    tuple3 = 0x87,
    newtrue = 0x88,
    newfalse = 0x89,
    long1 = 0x8a,
    long4 = 0x8b,
    short_binunicode = 0x8c,
    empty_set = 0x8f,
    additems = 0x90,
    frozenset = 0x91,
    newobj_ex = 0x92,
    stack_global = 0x93,
    memoize = 0x94,
    frame = 0x95,
    bytearray8 = 0x96,
};

[[noreturn]] void fail_damaged(std::string_view cause) {
    fail("the pickle is damaged: {}", cause);
}

/// The stack machine that a pickle is a program for.
class Machine {
public:
    Machine(std::string_view& bytes, std::deque<Pickled>& values, Budget& budget)
        : bytes_(bytes), values_(values), budget_(budget) {}

    const Pickled* run() {
        for (;;) {
            const auto opcode = static_cast<Opcode>(number(1));
            if (opcode == Opcode::stop) return pop();
            budget_.spend(sizeof(Pickled));  // an opcode makes at most one value or memo entry
            if (!push_literal(opcode) && !build_container(opcode) && !record_request(opcode) &&
                !keep_books(opcode))
                fail_damaged(fmt::format("unknown opcode {:#04x}", static_cast<int>(opcode)));
        }
    }

private:
    using Items = std::vector<const Pickled*>;

    bool push_literal(Opcode opcode) {
        switch (opcode) {
            case Opcode::none:
                return push({none});
            case Opcode::newtrue:
                return push({boolean, 1});
            case Opcode::newfalse:
                return push({boolean, 0});
            case Opcode::binint1:
                return push({integer, static_cast<Index>(number(1))});
            case Opcode::binint2:
                return push({integer, static_cast<Index>(number(2))});
            case Opcode::binint:
                return push_signed(4);
            case Opcode::long1:
                return push_signed(number(1));
            case Opcode::long4:
                return push_signed(number(4));
            case Opcode::binfloat:
                return push_real();
            case Opcode::short_binstring:
            case Opcode::short_binunicode:
                return push_text(string, counted(1));
            case Opcode::binstring:
            case Opcode::binunicode:
                return push_text(string, counted(4));
            case Opcode::short_binbytes:
                return push_text(other, counted(1));
            case Opcode::binbytes:
                return push_text(other, counted(4));
            case Opcode::bytearray8:
                return push_text(other, counted(8));
            default:
                return false;
        }
    }

    bool build_container(Opcode opcode) {
        switch (opcode) {
            case Opcode::empty_tuple:
            case Opcode::empty_list:
                return push({sequence});
            case Opcode::empty_dict:
                return push({dictionary});
            case Opcode::empty_set:
                return push({other});
            case Opcode::tuple1:
                return push({.kind = sequence, .items = pop_last(1)});
            case Opcode::tuple2:
                return push({.kind = sequence, .items = pop_last(2)});
            case Opcode::tuple3:
                return push({.kind = sequence, .items = pop_last(3)});
            case Opcode::tuple:
                return push({.kind = sequence, .items = pop_marked()});
            case Opcode::frozenset:
                return push({.kind = other, .items = pop_marked()});
            case Opcode::append:
                return extend(sequence, pop_last(1));
            case Opcode::appends:
                return extend(sequence, pop_marked());
            case Opcode::setitem:
                return extend(dictionary, pop_last(2));
            case Opcode::setitems:
                return extend(dictionary, pop_marked());
            case Opcode::additems:
                return extend(other, pop_marked());
            default:
                return false;
        }
    }

    /// The opcodes on which Python would run code.
    bool record_request(Opcode opcode) {
        switch (opcode) {
            case Opcode::global: {
                const auto module = line();
                return push_text(global, fmt::format("{}.{}", module, line()));
            }
            case Opcode::stack_global: {
                const Items parts = pop_last(2);
                return push_text(global, parts[0]->as_string() + '.' + parts[1]->as_string());
            }
            case Opcode::reduce:
            case Opcode::newobj:
            case Opcode::newobj_ex: {
                const Items parts = pop_last(opcode == Opcode::newobj_ex ? 3 : 2);
                return push({.kind = call, .target = parts[0], .arguments = parts[1]});
            }
            case Opcode::build: {
                const Pickled* state = pop();
                top()->state = state;
                return true;
            }
            case Opcode::binpersid:
                return push({.kind = persistent, .target = pop()});
            default:
                return false;
        }
    }

    bool keep_books(Opcode opcode) {
        switch (opcode) {
            case Opcode::proto:
                number(1);
                break;
            case Opcode::frame:
                number(8);
                break;
            case Opcode::mark:
                marks_.push_back(stack_.size());
                break;
            case Opcode::pop:
                pop();
                break;
            case Opcode::pop_mark:
                pop_marked();
                break;
            case Opcode::binput:
                memo_.insert_or_assign(number(1), top());
                break;
            case Opcode::long_binput:
                memo_.insert_or_assign(number(4), top());
                break;
            case Opcode::memoize:
                memo_.insert_or_assign(memo_.size(), top());
                break;
            case Opcode::binget:
                recall(number(1));
                break;
            case Opcode::long_binget:
                recall(number(4));
                break;
            default:
                return false;
        }
        return true;
    }

    std::uint64_t number(std::size_t width) { return take_number(bytes_, width); }
    /// Bytes that follow their length.
    std::string_view counted(std::size_t width) { return take_bytes(bytes_, number(width)); }
    std::string_view line() {
        const auto text = take_bytes(bytes_, bytes_.find('\n'));
        bytes_.remove_prefix(1);
        return text;
    }

    bool push(Pickled value) {
        stack_.push_back(&values_.emplace_back(std::move(value)));
        return true;
    }
    bool push_text(Pickled::Kind kind, std::string_view text) {
        budget_.spend(text.size());
        return push({.kind = kind, .text = std::string(text)});
    }
    bool push_signed(std::uint64_t width) {
        if (width > 8) return push_text(other, take_bytes(bytes_, width));
        const auto spare = (64 - 8 * width) % 64;
        return push({integer, static_cast<Index>(number(width) << spare) >> spare});
    }
    bool push_real() {
        std::array<char, 8> bytes = {};
        std::ranges::reverse_copy(take_bytes(bytes_, 8), bytes.begin());  // it is big-endian
        return push({.kind = real, .real = std::bit_cast<double>(bytes)});
    }
    void recall(std::uint64_t key) {
        const auto found = memo_.find(key);
        if (found == memo_.end()) fail_damaged("it refers to a value that it never stored");
        stack_.push_back(found->second);
    }

    void require(std::size_t count) const {
        if (stack_.size() < count + (marks_.empty() ? 0 : marks_.back()))
            fail_damaged("an opcode lacks its operands");
    }
    [[nodiscard]] Pickled* top() const {
        require(1);
        return stack_.back();
    }
    const Pickled* pop() { return pop_last(1)[0]; }
    Items pop_last(std::size_t count) {
        require(count);
        Items items(stack_.end() - static_cast<Index>(count), stack_.end());
        stack_.resize(stack_.size() - count);
        return items;
    }
    Items pop_marked() {
        if (marks_.empty()) fail_damaged("an opcode lacks its mark");
        Items items = pop_last(stack_.size() - marks_.back());
        marks_.pop_back();
        return items;
    }

    /// A call may stand for a container, as with OrderedDict.
    bool extend(Pickled::Kind kind, const Items& items) {
        Pickled& container = *top();
        if (container.kind != kind && container.kind != call)
            fail_damaged("it adds items to a value that cannot hold them");
        container.items.insert(container.items.end(), items.begin(), items.end());
        return true;
    }

    std::string_view& bytes_;
    std::deque<Pickled>& values_;
    Budget& budget_;
    std::vector<Pickled*> stack_;
    std::vector<std::size_t> marks_;
    std::map<std::uint64_t, Pickled*> memo_;  ///< Not a vector: the file chooses the keys.
};

}  // namespace

Index Pickled::as_integer() const {
    if (kind != Kind::integer) fail_damaged("an integer was expected");
    return integer;
}

const std::string& Pickled::as_string() const {
    if (kind != Kind::string) fail_damaged("a string was expected");
    return text;
}

const std::vector<const Pickled*>& Pickled::as_sequence() const {
    if (kind != Kind::sequence) fail_damaged("a tuple or a list was expected");
    return items;
}

const Pickled& Pickled::at(std::size_t index) const {
    if (index >= as_sequence().size()) fail_damaged("a tuple is too short");
    return *items[index];
}

Pickle::Pickle(std::string_view& bytes, Budget& budget)
    : root(Machine(bytes, values, budget).run()) {}

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
    if (count > bytes.size()) fail("the file is truncated, or a length in it is damaged");
    const auto taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
}

std::uint64_t take_number(std::string_view& bytes, std::size_t width) {
    std::uint64_t number = 0;
    take_bytes(bytes, width).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
}

}  // namespace striate::data
