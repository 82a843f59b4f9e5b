#pragma once

#include "rtl_bridge/peer/peer_slot.hpp"
#include "rtl_bridge/stress/dice.hpp"

namespace hcasim::rtl {

/// Addresses whose top four bits are these answer with an error.
inline constexpr uint64_t kBrokenMemory = 0xb;

/// Keeps a peer's tables of regions and connections filled with random entries.
class RandomPeerTables {
 public:
  template <class Entry>
  struct Row : Entry {
    bool in_use = false;
  };

  RandomPeerTables(Dice& dice, const Mapping& mapping, Station station, PeerSlot& slot);

  void renew_all();
  /// The block has been reset.
  void forget_all();
  // A row that is not in use keeps its last values, for requests that come too late.
  void renew(Row<Region>& region);
  void renew(Row<Connection>& connection);
  /// Renews both, so that the connection can write and read `size` bytes of the region.
  void renew_as_pair(Row<Connection>& connection, Row<Region>& region, uint64_t size);
  void remove(Row<Region>& region);
  void remove(Row<Connection>& connection);

  std::vector<Row<Region>> regions;
  /// Their `receive_psn` is for the caller to advance.
  std::vector<Row<Connection>> connections;

 private:
  void draw(Row<Region>& region);
  void draw(Row<Connection>& connection);
  void add(Row<Region>& region);
  void add(Row<Connection>& connection);
  Route random_route();
  Pdn random_pd();
  Access random_access();

  Dice& dice_;
  const Mapping& mapping_;
  Station station_;
  PeerSlot& slot_;
  Pdn usual_pd_{};
};

Mac random_mac(Dice& dice);

}  // namespace hcasim::rtl
