import { Global, Module } from '@nestjs/common';
import * as eventing from '#libs/eventing';
import * as artifacts from '#libs/features/artifacts';
import * as audit from '#libs/features/audit';
import * as delegation from '#libs/features/delegation';
import * as memory from '#libs/features/memory';
import * as notifications from '#libs/features/notifications';
import * as features from '#libs/features/ports';
import * as schedules from '#libs/features/schedules';
import * as search from '#libs/features/search';
import * as surfaces from '#libs/features/surfaces';
import * as identity from '#libs/identity';
import * as sessions from '#libs/sessions';
import * as readModels from '#projections';

/** Each line gives a port that a library declares, and the read model that serves it. */
const SERVED_BY_READ_MODELS = [
  { provide: artifacts.SessionArtifacts, useClass: readModels.ArtifactQueries },
  { provide: audit.CallIndex, useClass: readModels.CallIndexQueries },
  { provide: audit.EventIndex, useClass: readModels.EventIndexQueries },
  { provide: audit.NameIndex, useClass: readModels.NameQueries },
  { provide: audit.UnsealedHeads, useClass: readModels.UnsealedQueries },
  { provide: identity.IssuedItems, useClass: readModels.IssuedQueries },
  { provide: identity.KeyOwners, useClass: readModels.KeyQueries },
  { provide: memory.MemoryIndex, useClass: readModels.PassageQueries },
  { provide: notifications.PushProgress, useClass: readModels.OutboxQueries },
  { provide: search.SessionIndex, useClass: readModels.SessionSearchQueries },
  { provide: sessions.DeviceOffers, useClass: readModels.PresenceQueries },
  { provide: sessions.OfferedRuns, useClass: readModels.RunQueries },
  { provide: sessions.OpenCalls, useClass: readModels.CallQueries },
  { provide: surfaces.AskingChats, useClass: readModels.AskerQueries },
  { provide: surfaces.OpenReplies, useClass: readModels.ReplyQueries },
  { provide: surfaces.PrincipalActivity, useClass: readModels.ActivityQueries },
  { provide: surfaces.PairedSenders, useClass: readModels.PairingQueries },
];

/** Each line gives a port that a library declares, and the feature that serves it. */
const SERVED_BY_FEATURES = [
  { provide: eventing.Eraser, useExisting: audit.AuditedEraser },
  { provide: features.ArtifactTransfer, useExisting: artifacts.ArtifactTransfers },
  { provide: features.ArtifactErasure, useExisting: artifacts.ArtifactEraser },
  { provide: features.ChatNotices, useExisting: surfaces.NoticeForwarder },
  { provide: features.ConversationQuotes, useExisting: search.MessageQuotes },
  { provide: features.ConversationSearch, useExisting: search.ConversationFinder },
  { provide: features.MemoryLookup, useExisting: memory.MemoryReader },
  { provide: features.ScheduleLookup, useExisting: schedules.ScheduleReader },
  { provide: features.SigningKeys, useExisting: audit.Sealer },
  { provide: sessions.ArtifactCopies, useExisting: artifacts.ArtifactCopier },
  { provide: sessions.Attachments, useExisting: artifacts.ArtifactReader },
  { provide: sessions.LargeOutputs, useExisting: artifacts.OutputArtifacts },
  { provide: sessions.MemoryQuotes, useExisting: memory.QuoteResolver },
  { provide: sessions.PromptFiles, useExisting: artifacts.ArtifactPromptFiles },
  { provide: sessions.Recall, useExisting: memory.KeywordRecall },
];

const PORTS = [...SERVED_BY_READ_MODELS, ...SERVED_BY_FEATURES];

/**
 * Lists every module of the core, and connects their ports. It is global because a library cannot
 * import what serves its port, which stands on the same level or a higher one. Besides the ports and
 * the infrastructure, a module sees only what it imports.
 */
@Global()
@Module({
  imports: [
    identity.IdentityModule,
    sessions.SessionsModule,
    artifacts.ArtifactsModule,
    audit.AuditModule,
    delegation.DelegationModule,
    memory.MemoryModule,
    notifications.NotificationsModule,
    schedules.SchedulesModule,
    search.SearchModule,
    surfaces.SurfacesModule,
    readModels.ProjectionsModule,
  ],
  providers: PORTS,
  exports: PORTS,
})
export class CoreModule {}
