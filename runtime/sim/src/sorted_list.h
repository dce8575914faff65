// Items in the order of their `key`, in short arrays: as quick as one array while they are few, and as a tree when
// they are many.
#pragma once

#include <algorithm>
#include <vector>

namespace dslc_sim {

template <typename Item>
class SortedList {
public:
    using Key = decltype(Item::key);

    // An item's place, or the end. It lasts until the list changes.
    struct Place {
        size_t page;
        size_t index;
    };

    bool Empty() const { return pages_.empty() || pages_[0].empty(); }
    Place End() const { return {pages_.size(), 0}; }
    bool IsEnd(Place place) const { return place.page == pages_.size(); }
    const Item& operator[](Place place) const { return pages_[place.page][place.index]; }
    Place Next(Place place) const { return Settled({place.page, place.index + 1}); }

    // The first item whose key is no less.
    Place From(const Key& key) const
    {
        return Empty() ? End() : Settled(After([&](const Item& item) { return item.key < key; }));
    }

    // After those with the same key.
    void Insert(const Item& added)
    {
        if (pages_.empty()) {
            pages_.emplace_back();
        }
        const Place place = After([&](const Item& item) { return !(added.key < item.key); });
        Page& page = pages_[place.page];
        page.insert(page.begin() + static_cast<ptrdiff_t>(place.index), added);
        if (page.size() == 2 * kHalfPage) {
            Page upper(page.begin() + kHalfPage, page.end());
            page.resize(kHalfPage);
            pages_.insert(pages_.begin() + static_cast<ptrdiff_t>(place.page + 1), std::move(upper));
        }
    }

    // Returns the place of the next.
    Place Erase(Place place)
    {
        Page& page = pages_[place.page];
        page.erase(page.begin() + static_cast<ptrdiff_t>(place.index));
        if (page.empty() && pages_.size() > 1) {
            pages_.erase(pages_.begin() + static_cast<ptrdiff_t>(place.page));
            return place;
        }
        return Settled(place);
    }

private:
    using Page = std::vector<Item>;
    static constexpr size_t kHalfPage = 64;

    Place Settled(Place place) const
    {
        return place.index < pages_[place.page].size() ? place : Place{place.page + 1, 0};
    }

    // Just after the items that come before, which may be the end of the last page.
    template <typename Test>
    Place After(const Test& isBefore) const
    {
        const auto page =
            std::partition_point(pages_.begin(), pages_.end() - 1, [&](const Page& p) { return isBefore(p.back()); });
        const auto item = std::partition_point(page->begin(), page->end(), isBefore);
        return {static_cast<size_t>(page - pages_.begin()), static_cast<size_t>(item - page->begin())};
    }

    std::vector<Page> pages_;  // Only a sole one may be empty.
};

}  // namespace dslc_sim
