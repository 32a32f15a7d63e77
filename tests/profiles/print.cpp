// SPDX-License-Identifier: MIT
//
// Prints the table of profiles for Profiles.cmake. A line has the profile, its target, its number
// of dies, and a word for each feature that decides which tests apply to it.
#include <kfdkit/gpu_profiles.h>

#include <cstdio>

int main() {
  for (const kfdkit_gpu_profile& profile : kfdkit_gpu_profiles) {
    const kfdkit_target* target = kfdkit_profile_target(&profile);
    if (target == nullptr || target->emulation == nullptr) {
      std::printf("The profile %s names the target %u, which gpu_targets.h does not emulate.\n",
                  profile.name, profile.gfx_target_version);
      return 1;
    }
    std::printf("%s %s %u%s%s%s\n", profile.name, target->name, profile.dies,
                kfdkit_target_has(target, KFDKIT_GWS) ? " gws" : "",
                kfdkit_target_has(target, KFDKIT_SVM) ? " svm" : "",
                kfdkit_default_xnack(target) != KFDKIT_XNACK_NEVER ? " xnack" : "");
  }
}
