// Runs the contract file that it is given, with dbsync's engine as a library.

#include <iostream>

#include "core/contract_parser.h"
#include "core/error.h"
#include "core/job.h"
#include "transfer/sync.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: sync_contract CONTRACT\n";
    return 2;
  }
  try {
    const dbsync::Contract contract = dbsync::LoadContract(argv[1], dbsync::FileOrigin(argv[1]));
    dbsync::Job job(contract.id, "run-1", dbsync::SystemNow());  // Other threads may poll job.Update().
    job.Start(dbsync::SystemNow());
    dbsync::Sync(contract, dbsync::SyncOptions(), job, std::stop_token());
    job.Done(dbsync::SystemNow());
    std::cout << job.Summary().progress.counts.Changed() << " rows changed\n";
    return 0;
  } catch (const dbsync::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
