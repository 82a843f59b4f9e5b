#pragma once

#include <map>
#include <set>

#include "driver_shim/drivers/mlx5_commands.hpp"
#include "firmware_if/mlx5/ethernet.hpp"
#include "firmware_if/number_pool.hpp"

namespace hcasim::shim {

/// Turns flows into flow table entries. As in the kernel, each priority has a table, and a frame
/// that misses in one goes on to the next. A table is made for its first flow, and stays.
class Mlx5Flows {
 public:
  explicit Mlx5Flows(mlx5::Commands& commands) : commands_(commands) {}

  FlowId add(const FlowRule& rule, mlx5::Tirn tir);
  void remove(FlowId flow);

 private:
  enum class FlowIndex : uint32_t {};
  static constexpr uint8_t kLogTableSize = 16;

  /// Equal flows share an entry. Each entry has a group of its own.
  struct Entry {
    FlowRule rule;
    mlx5::FlowGroupId group{};
    std::multiset<mlx5::Tirn> tirs;
  };
  struct Table {
    mlx5::FlowTableName name;
    std::optional<mlx5::FlowTableId> next;
    NumberPool<FlowIndex> indices{0, 1U << kLogTableSize};
    std::map<FlowIndex, Entry> entries;
  };
  struct Place {
    Table* table;
    FlowIndex index;
    mlx5::Tirn tir;
  };

  Table& table_at(FlowPoint point, uint8_t level);
  void lead_to(Table& table, mlx5::FlowTableId next);
  Place place(Table& table, const FlowRule& rule, mlx5::Tirn tir);
  FlowIndex add_entry(Table& table, Entry entry);
  void write(const Table& table, FlowIndex index, const Entry& entry, uint16_t modifier);
  void vacate(const Place& place);
  void destroy_group(const Table& table, mlx5::FlowGroupId group);

  mlx5::Commands& commands_;
  std::map<FlowPoint, std::map<uint8_t, Table>> tables_;
  std::multimap<FlowId, Place> flows_;
  uint64_t last_flow_ = 0;
};

}  // namespace hcasim::shim
