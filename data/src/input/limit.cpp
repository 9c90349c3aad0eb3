#include "input/limit.hpp"

#include <algorithm>
#include <map>

namespace striate::data {

std::vector<Index> spread_over_classes(Index count, const std::function<Index(Index)>& label_of,
                                       Index limit) {
    std::map<Index, Index> unchosen;
    for (Index item = 0; item < count; ++item) ++unchosen[label_of(item)];

    // Deal places to the classes in turn, passing over those that have run out.
    std::map<Index, Index> places;
    auto turn = unchosen.begin();
    for (Index dealt = 0; dealt < std::min(limit, count); ++dealt) {
        ++places[turn->first];
        turn = --turn->second == 0 ? unchosen.erase(turn) : std::next(turn);
        if (turn == unchosen.end()) turn = unchosen.begin();
    }

    std::vector<Index> chosen;
    for (Index item = 0; item < count; ++item)
        if (places[label_of(item)]-- > 0) chosen.push_back(item);
    return chosen;
}

}  // namespace striate::data
